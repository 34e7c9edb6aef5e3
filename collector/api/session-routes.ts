import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { withoutRepeats } from "../../shared/log.ts";
import { commit, type Access } from "./access.ts";
import { actorOf, type Grant } from "./credentials.ts";
import { checkPassword, typedName, typedPassword } from "./password-check.ts";
import { ROLES, SCOPE_NAMES, SCOPES, scopesOf, type Role, type Scope } from "./roles.ts";
import { route, type Asked, type Route } from "./routes.ts";

const sessionJson = z.object({
  actor: z.string().nullable().describe("The name under which changes are recorded; null without a login"),
  user: z.string().nullable().describe("The user who answers for this session or token, if any"),
  role: z.enum(ROLES).describe("The least role that has all of these scopes"),
  scopes: z.array(z.enum(SCOPE_NAMES)),
  hasUsers: z.boolean().describe("Until there is a user, only a login link lets anybody in"),
});
export type SessionJson = z.infer<typeof sessionJson>;

const login = z.union(
  [z.strictObject({ name: typedName, password: typedPassword }), z.strictObject({ secret: z.string() })],
  { error: 'give "name" and "password", or the "secret" of a login link' },
);

function leastRole(scopes: readonly Scope[]): Role {
  return ROLES.findLast((role) => scopes.some((scope) => SCOPES[scope].role === role)) ?? "viewer";
}

export function sessionRoutes(access: Access): Route[] {
  const { core, credentials, users, cookies, limits } = access;
  const strangers = withoutRepeats(core.log);

  function open(grant: Grant, { request, address }: Asked<unknown, unknown, unknown>): Response {
    const { cookie, key, session } = credentials.createSession(grant);
    const actor = actorOf(session);
    core.events.record({ kind: "access", actor, message: `${actor} logged in from ${address}` });
    return Response.json({ key }, { headers: [cookies.header(request, "session", cookie)] });
  }

  async function logIn(asked: Asked<unknown, unknown, z.output<typeof login>>): Promise<Response> {
    const { body, address, request } = asked;
    if ("secret" in body) {
      const link = credentials.use("link", body.secret);
      if (link) return open(link, asked);
      strangers.warn(`refused a used or expired login link from ${address}`);
      throw new HTTPException(401, { message: "this link has been used or has expired" });
    }
    const { name, password } = body;
    const browser = credentials.use("browser", cookies.read(request.headers.get("cookie"), "browser"));
    const known = browser?.user === name ? browser.hash : undefined;
    const user = await checkPassword(access, { name, address, known }, password);
    if (!user) {
      // A name that is no user's may be a password in the wrong field.
      strangers.warn(`refused a login as ${users.get(name)?.name ?? "an unknown user"} from ${address}`);
      throw new HTTPException(401, { message: "wrong name or password" });
    }
    if (user.role !== "admin") limits.admitChange(name);
    users.noteLogin(user);
    const response = open({ name, user: name, parent: null, scopes: scopesOf(user.role) }, asked);
    // A new mark at each login outlasts the year, and makes a copy of the old one worthless.
    credentials.revoke(({ hash }) => hash === known);
    response.headers.append(...cookies.header(request, "browser", credentials.markBrowser(name)));
    return response;
  }

  return [
    route({
      method: "POST",
      path: "/login",
      scope: "public",
      summary: "Open a browser session with a password or a login link",
      body: login,
      mostBodyKiB: 4,
      answer: z.object({ key: z.string().describe("Send it as Wakeherd-Key, beside the cookie") }),
      async handle(asked) {
        const response = await logIn(asked);
        // On a full disk the session lasts until the next restart, which is better than none.
        core.database.flush();
        return response;
      },
    }),
    route({
      method: "GET",
      path: "/session",
      scope: "public",
      summary: "Say who is asking, and what they may do",
      answer: sessionJson,
      handle({ actor, may, credential }) {
        const scopes = SCOPE_NAMES.filter(may);
        const who = { actor: scopes.length > 0 ? actor : null, user: credential?.user ?? null };
        return { ...who, role: leastRole(scopes), scopes, hasUsers: users.all().length > 0 };
      },
    }),
    route({
      method: "POST",
      path: "/logout",
      scope: "public",
      summary: "End this browser session",
      answer: z.object({}),
      handle({ actor, credential, request }) {
        if (credential?.kind === "session") {
          credentials.revoke((each) => each === credential);
          commit(access, actor, "logged out");
        }
        return Response.json({}, { headers: [cookies.header(request, "session")] });
      },
    }),
    route({
      method: "POST",
      path: "/login-links",
      scope: "read",
      summary: "Make a one-time login link with the rights of this API token",
      answer: z.object({ url: z.string() }),
      handle(asked) {
        const { actor, credential } = asked;
        // A stolen session must not be able to make itself a successor.
        if (credential?.kind === "session") {
          throw new HTTPException(403, {
            message: "login links are made with an API token, or on the collector's host",
          });
        }
        limits.admitChangeBy(asked);
        const url = access.linkFor(credential);
        core.events.record({ kind: "access", actor, message: `${actor} made a login link` });
        return { url };
      },
    }),
    route({
      method: "DELETE",
      path: "/sessions",
      scope: "access",
      summary: "Log every browser out, and cancel unused login links",
      answer: z.object({ ended: z.int() }),
      handle({ actor }) {
        const ended = credentials.all("session").filter((session) => credentials.isValid(session)).length;
        credentials.revoke(({ kind }) => kind === "session" || kind === "link");
        commit(access, actor, "logged every browser out");
        return { ended };
      },
    }),
  ];
}
