import * as z from "zod";
import { duration } from "../../shared/config/fields.ts";
import { formatToken, parseToken, type JoinToken } from "../../shared/wire/token.ts";
import { bodyOf, newRoutes, type Routes } from "../api/routes.ts";
import type { EventLog } from "../events.ts";
import type { JoinTokens } from "./join-tokens.ts";

const creation = z.strictObject({ expires: duration.prefault("1d") });
const revocation = z.strictObject({ token: z.string() });

/** `place` is asked each time, since the collector's addresses can change. */
export function tokenRoutes(tokens: JoinTokens, events: EventLog, place: () => Omit<JoinToken, "secret">): Routes {
  return newRoutes()
    .get("/tokens", (context) => context.json(tokens.list()))
    .post("/tokens", async (context) => {
      const { secret, ...created } = tokens.create((await bodyOf(context, creation)).expires);
      events.record({ kind: "access", message: `${context.var.actor} created join token ${created.id}` });
      return context.json({ token: formatToken({ ...place(), secret }), ...created });
    })
    .post("/tokens/revoke", async (context) => {
      const { token } = await bodyOf(context, revocation);
      const revoked = tokens.revoke(token.includes(".") ? parseToken(token).secret : token);
      events.record({ kind: "access", message: `${context.var.actor} revoked join token ${revoked.id}` });
      return context.json(revoked);
    });
}
