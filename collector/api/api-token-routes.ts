import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { duration } from "../../shared/config/fields.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { iso } from "../../shared/time-text.ts";
import { commit, type Access } from "./access.ts";
import type { Credential } from "./credentials.ts";
import { SCOPE_NAMES, withImplied } from "./roles.ts";
import { route, type Caller, type Route } from "./routes.ts";
import { isoOrNull } from "./shapes.ts";

const LONGEST_LIFE_MS = 36_500 * 86_400_000;
const scopes = z.array(z.enum(SCOPE_NAMES));

const creation = z.strictObject({
  name: z.string().regex(/^\w[\w.@-]{0,63}$/, "must be up to 64 letters, digits and the signs . _ @ -"),
  scopes: scopes.min(1).default(["read"]),
  expires: duration.refine((ms) => ms > 0 && ms <= LONGEST_LIFE_MS, "must be over 0s and at most 100 years").optional(),
});

const tokenJson = z
  .object({
    name: z.string(),
    owner: z.string().nullable().describe("The user who answers for it; null is the collector's host"),
    scopes,
    created: z.iso.datetime(),
    expires: z.iso.datetime().nullable(),
    lastUsed: z.iso.datetime().nullable(),
  })
  .meta({ id: "ApiToken" });
export type ApiTokenJson = z.infer<typeof tokenJson>;

function jsonOf({ name, user, scopes, created, expires, used }: Credential): ApiTokenJson {
  const times = { created: iso(created), expires: isoOrNull(expires), lastUsed: isoOrNull(used) };
  return { name, owner: user, scopes: [...scopes], ...times };
}

/** The API token that a request rests on, itself or through a login link. */
function tokenBehind({ credential }: Caller): string | null {
  return credential?.kind === "token" ? credential.hash : (credential?.parent ?? null);
}

export function apiTokenRoutes(access: Access): Route[] {
  const { credentials, limits } = access;

  /** An admin has all in hand, a user their own, and a token itself and those that were made with it. */
  function inHandOf(caller: Caller): Credential[] {
    const tokens = credentials.all("token");
    if (caller.may("access")) return tokens;
    const root = tokenBehind(caller);
    if (root === null) return tokens.filter(({ user }) => user === caller.credential?.user);
    const family = new Set<string | null>([root]);
    for (const { hash, parent } of tokens) if (family.has(parent)) family.add(hash);
    return tokens.filter(({ hash }) => family.has(hash));
  }

  return [
    route({
      method: "GET",
      path: "/api-tokens",
      scope: "account",
      summary: "List one's own API tokens or, with the scope access, everybody's",
      answer: z.array(tokenJson),
      handle: (caller) => inHandOf(caller).map(jsonOf),
    }),
    route({
      method: "POST",
      path: "/api-tokens",
      scope: "account",
      summary: "Create an API token with some of one's own scopes",
      body: creation,
      answer: tokenJson.extend({ token: z.string().describe("Shown only this once") }),
      handle({ body: { name, scopes: asked, expires }, ...caller }) {
        const scopes = withImplied(asked);
        const lacking = scopes.find((scope) => !caller.may(scope));
        if (lacking) {
          throw new HTTPException(403, { message: `${caller.actor} lacks the scope "${lacking}", so cannot give it` });
        }
        limits.admitChangeBy(caller);
        const grant = { name, scopes, user: caller.credential?.user ?? null, parent: tokenBehind(caller) };
        const { secret, token } = credentials.createToken(grant, expires);
        const message = `${caller.actor} created the API token "${name}" with the scopes ${scopes.join(", ")}`;
        access.core.events.record({ kind: "access", actor: caller.actor, message });
        return { ...jsonOf(token), token: secret };
      },
    }),
    route({
      method: "DELETE",
      path: "/api-tokens/:name",
      scope: "account",
      summary: "Revoke an API token, and the tokens and sessions that were made with it",
      params: z.object({ name: z.string() }),
      answer: z.object({ revoked: z.array(z.string()) }),
      handle({ params: { name }, ...caller }) {
        const tokens = inHandOf(caller);
        const token = tokens.find((each) => each.name === name);
        const names = tokens.map((each) => each.name);
        if (!token) throw new Refusal(`no API token is named "${name}"${suggest(name, names)}`);
        const revoked = credentials
          .revoke((each) => each === token)
          .flatMap((each) => (each.kind === "token" ? each.name : []));
        commit(
          access,
          caller.actor,
          `revoked the API token ${revoked.map((each) => `"${each}"`).join(", and with it ")}`,
        );
        return { revoked };
      },
    }),
  ];
}
