import * as z from "zod";
import { duration } from "../../shared/config/fields.ts";
import { formatToken, parseToken, type JoinToken } from "../../shared/wire/token.ts";
import { route, type Route } from "../api/routes.ts";
import type { EventLog } from "../events.ts";
import { joinCommand } from "../joining/command.ts";
import { type JoinTokens, joinTokenShape } from "./join-tokens.ts";

/** `place` is asked each time, since the collector's addresses can change. */
export function tokenRoutes(tokens: JoinTokens, events: EventLog, place: () => Omit<JoinToken, "secret">): Route[] {
  return [
    route({
      method: "GET",
      path: "/tokens",
      scope: "fleet",
      summary: "List join tokens",
      answer: z.array(joinTokenShape),
      handle: () => tokens.list(),
    }),
    route({
      method: "POST",
      path: "/tokens",
      scope: "fleet",
      summary: "Create a join token",
      body: z.strictObject({ expires: duration.prefault("1d") }),
      answer: joinTokenShape.extend({
        token: z.string().describe("Shown only this once"),
        command: z.string().describe("The shell line that installs the agent on a machine and joins with this token"),
      }),
      handle({ body, actor }) {
        const { secret, ...created } = tokens.create(body.expires);
        events.record({ kind: "access", actor, message: `${actor} created join token ${created.id}` });
        const token = { ...place(), secret };
        return { token: formatToken(token), command: joinCommand(token), ...created };
      },
    }),
    route({
      method: "POST",
      path: "/tokens/revoke",
      scope: "fleet",
      summary: "Revoke a join token",
      body: z.strictObject({ token: z.string().describe("The token, or its id") }),
      answer: joinTokenShape,
      handle({ body: { token }, actor }) {
        const revoked = tokens.revoke(token.includes(".") ? parseToken(token).secret : token);
        events.record({ kind: "access", actor, message: `${actor} revoked join token ${revoked.id}` });
        return revoked;
      },
    }),
  ];
}
