import * as z from "zod";
import { Refusal } from "../../shared/refusal.ts";
import { iso } from "../../shared/time-text.ts";
import { commit, type Access } from "./access.ts";
import { demand } from "./mount.ts";
import { checkPassword, typedName, typedPassword } from "./password-check.ts";
import { passwordFault } from "./password-rules.ts";
import type { PasswordHash } from "./passwords.ts";
import { ROLES, type Scope } from "./roles.ts";
import { route, type Caller, type Route } from "./routes.ts";
import { isoOrNull } from "./shapes.ts";
import type { User } from "./users.ts";

const role = z.enum(ROLES);
const params = z.object({ name: typedName });
const newName = typedName.regex(/^\w[\w.@-]{0,63}$/, "must be up to 64 letters, digits and the signs . _ @ -");

const userJson = z
  .object({
    name: z.string(),
    role,
    created: z.iso.datetime(),
    lastLogin: z.iso.datetime().nullable(),
    sessions: z.int(),
    apiTokens: z.int(),
  })
  .meta({ id: "User" });
export type UserJson = z.infer<typeof userJson>;

export function userRoutes(access: Access): Route[] {
  const { users, credentials, passwords, cookies } = access;

  function describer(): (user: User) => UserJson {
    const counts = new Map<string, number>();
    for (const each of [...credentials.all("session"), ...credentials.all("token")]) {
      const key = `${each.kind} ${each.user ?? ""}`;
      if (credentials.isValid(each)) counts.set(key, (counts.get(key) ?? 0) + 1);
    }
    return ({ name, role, created, lastLogin }) => ({
      name,
      role,
      created: iso(created),
      lastLogin: isoOrNull(lastLogin),
      sessions: counts.get(`session ${name}`) ?? 0,
      apiTokens: counts.get(`token ${name}`) ?? 0,
    });
  }

  function report(user: User, actor: string, deed: string): UserJson {
    commit(access, actor, deed);
    return describer()(user);
  }

  /** Hashing takes a moment, in which the caller may lose the right to use the result. */
  async function hashFor(caller: Caller, scope: Scope, name: string, password: string): Promise<PasswordHash> {
    const fault = passwordFault(password, name);
    if (fault) throw new Refusal(fault);
    const hash = await passwords.hash(password);
    demand(caller, scope);
    return hash;
  }

  /** The collector's host may, since it can always get back in. */
  function keepAnAdmin(user: User, { credential }: Caller): void {
    if (credential && user.role === "admin" && !users.hasAdmin(user)) {
      throw new Refusal(`${user.name} is the last admin; make another user an admin first`);
    }
  }

  return [
    route({
      method: "GET",
      path: "/users",
      scope: "access",
      summary: "List users",
      answer: z.array(userJson),
      handle: () =>
        users
          .all()
          .sort((a, b) => a.name.localeCompare(b.name))
          .map(describer()),
    }),
    route({
      method: "POST",
      path: "/users",
      scope: "access",
      summary: "Add a user",
      body: z.strictObject({ name: newName, role: role.default("viewer"), password: typedPassword }),
      answer: userJson,
      async handle({ body: { name, role, password }, ...caller }) {
        const user = users.add(name, role, await hashFor(caller, "access", name, password));
        return report(user, caller.actor, `added the user ${name} as ${role}`);
      },
    }),
    route({
      method: "PUT",
      path: "/users/:name/role",
      scope: "access",
      summary: "Change a user's role, which ends their sessions and narrows their API tokens",
      params,
      body: z.strictObject({ role }),
      answer: userJson,
      handle({ params: { name }, body: { role }, ...caller }) {
        const user = users.named(name);
        const before = user.role;
        if (role === before) return describer()(user);
        keepAnAdmin(user, caller);
        users.setRole(user, role);
        return report(user, caller.actor, `changed the role of ${name} from ${before} to ${role}`);
      },
    }),
    route({
      method: "PUT",
      path: "/users/:name/password",
      scope: "access",
      summary: "Set a user's password, which ends their sessions",
      params,
      body: z.strictObject({ password: typedPassword }),
      answer: userJson,
      async handle({ params: { name }, body, ...caller }) {
        const hash = await hashFor(caller, "access", name, body.password);
        const user = users.named(name);
        users.setPassword(user, hash);
        return report(user, caller.actor, `set the password of ${name}`);
      },
    }),
    route({
      method: "DELETE",
      path: "/users/:name/sessions",
      scope: "access",
      summary: "Log a user out everywhere",
      params,
      answer: userJson,
      handle({ params: { name }, actor }) {
        const user = users.named(name);
        users.logOut(user);
        return report(user, actor, `logged ${name} out everywhere`);
      },
    }),
    route({
      method: "DELETE",
      path: "/users/:name",
      scope: "access",
      summary: "Remove a user, with their sessions and API tokens",
      params,
      answer: userJson,
      handle({ params: { name }, ...caller }) {
        const user = users.named(name);
        keepAnAdmin(user, caller);
        users.remove(user);
        return report(user, caller.actor, `removed the user ${name}`);
      },
    }),
    route({
      method: "PUT",
      path: "/password",
      scope: "account",
      summary: "Change one's own password, which ends one's sessions",
      body: z.strictObject({ current: typedPassword, password: typedPassword }),
      answer: userJson,
      async handle({ body, request, ...caller }) {
        const name = caller.credential?.user;
        if (!name) throw new Refusal(`${caller.actor} is no user, and has no password; name the user whose to set`);
        access.limits.admitChangeBy(caller);
        // Counted by user, since a stolen session could make any number of tokens to guess with.
        const attempt = { name, address: caller.address, known: `user ${name}` };
        const user = await checkPassword(access, attempt, body.current);
        if (!user) throw new Refusal("the current password is wrong");
        const checked = user.password;
        const hash = await hashFor(caller, "account", name, body.password);
        if (user.password !== checked) throw new Refusal("the password was changed meanwhile");
        users.setPassword(
          user,
          hash,
          credentials.use("browser", cookies.read(request.headers.get("cookie"), "browser")),
        );
        return report(user, caller.actor, "changed their password");
      },
    }),
  ];
}
