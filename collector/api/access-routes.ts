import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { duration } from "../../shared/config/fields.ts";
import type { EventLog } from "../events.ts";
import { actorOf, LOCAL, type Access, type Credential } from "./access.ts";
import { bodyOf, newRoutes, type Routes } from "./routes.ts";

export interface ApiTokenJson {
  name: string;
  created: string;
  expires: string | null;
  lastUsed: string | null;
}

const tokenRequest = z.strictObject({
  name: z.string().regex(/^\w[\w.@-]{0,63}$/, "must be up to 64 letters, digits and the signs . _ @ -"),
  expires: duration.refine((ms) => ms > 0, "must be longer than 0").optional(),
});

const iso = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());

function tokenJson({ name, created, expires, used }: Credential): ApiTokenJson {
  return { name, created: iso(created)!, expires: iso(expires), lastUsed: iso(used) };
}

/** A stolen token or session must not be able to make itself a successor that survives its revocation. */
function refuseSuccessor(what: string): never {
  throw new HTTPException(403, { message: `${what} on the collector's own host, with --data` });
}

/** `linkFor` makes a login link on behalf of `local` or a token's name. */
export function accessRoutes(access: Access, events: EventLog, linkFor: (name: string) => string): Routes {
  const record = (message: string): void => events.record({ kind: "access", message });
  return newRoutes()
    .post("/login-links", (context) => {
      const { actor } = context.var;
      const name = actor === LOCAL ? LOCAL : access.all("token").find((token) => actorOf(token) === actor)?.name;
      return context.json({ url: linkFor(name ?? refuseSuccessor("login links are made with an API token, or")) });
    })
    .delete("/sessions", (context) => {
      const sessions = access.all("session");
      access.revoke([...sessions, ...access.all("link")]);
      record(`${context.var.actor} logged every browser out`);
      return context.json({ ended: sessions.length });
    })
    .get("/api-tokens", (context) => context.json(access.all("token").map(tokenJson)))
    .post("/api-tokens", async (context) => {
      if (context.var.actor !== LOCAL) refuseSuccessor("API tokens are created");
      const { name, expires } = await bodyOf(context, tokenRequest);
      const token = access.createToken(name, expires);
      record(`${context.var.actor} created the API token "${name}"`);
      return context.json({ name, token });
    })
    .delete("/api-tokens/:name", (context) => {
      const name = context.req.param("name");
      access.revokeToken(name);
      record(`${context.var.actor} revoked the API token "${name}"`);
      return context.json({ name });
    });
}
