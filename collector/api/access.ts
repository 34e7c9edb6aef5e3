import { Refusal } from "../../shared/refusal.ts";
import type { Core } from "../core.ts";
import type { Cookies } from "./cookies.ts";
import type { Credential, Credentials } from "./credentials.ts";
import type { LoginLimits } from "./login-limits.ts";
import type { Passwords } from "./passwords.ts";
import type { Users } from "./users.ts";

/** What the routes for sessions, users and API tokens share. */
export interface Access {
  core: Core;
  credentials: Credentials;
  users: Users;
  cookies: Cookies;
  passwords: Passwords;
  limits: LoginLimits;
  /** A one-time link with the rights of an API token or, without one, with all. */
  linkFor: (token?: Credential) => string;
}

/** Records a change and stores both together. Taking a right away works on a full disk too, but its author has to know. */
export function commit({ core: { events, database } }: Access, actor: string, deed: string): void {
  events.record({ kind: "access", actor, message: `${actor} ${deed}` });
  if (database.flush()) return;
  throw new Refusal(`that is in force, but a restart undoes it until the database can be written: ${database.fault}`);
}
