import * as z from "zod";
import type { Access } from "./access.ts";
import type { Attempt } from "./login-limits.ts";
import type { User } from "./users.ts";

/** Phones capitalise the first letter, and add a space after a word. */
export const typedName = z.string().trim().toLowerCase().max(256);
export const typedPassword = z.string().meta({ format: "password" });

/** The user, if this is their password. A wrong one counts against the limits, past which it throws `TooMany`. */
export async function checkPassword(
  { users, passwords, limits }: Access,
  attempt: Attempt,
  password: string,
): Promise<User | undefined> {
  const forgive = limits.admit(attempt);
  const hash = users.get(attempt.name)?.password;
  const matches = await passwords.matches(password, hash, attempt.known !== undefined).catch((error: unknown) => {
    forgive();
    throw error;
  });
  // While the hash was worked out, the user may have been removed or given another password.
  const user = users.get(attempt.name);
  if (!matches || user?.password !== hash) return undefined;
  forgive();
  return user;
}
