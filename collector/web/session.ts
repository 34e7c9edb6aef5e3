import { signal } from "@preact/signals";
import type { Scope } from "../api/roles.ts";
import type { SessionJson } from "../api/session-routes.ts";
import { api, faultOf } from "./api.ts";
import { keepSessionKey, sessionKey } from "./session-key.ts";

export const session = signal<"unknown" | "in" | "out">("unknown");
/** Who is logged in. `user` is null for a login link. */
export const me = signal<(SessionJson & { actor: string }) | undefined>(undefined);
/** Until there is a user, only a login link lets anybody in. */
export const hasUsers = signal(true);

/** Whether to offer a control. The collector checks again. */
export function may(scope: Scope): boolean {
  return me.value?.scopes.includes(scope) ?? false;
}

/** Why the last login did not work. */
export const loginFault = signal("");
/** Why the login page is shown, if the user's own change ended their session. */
export const loginNote = signal("");

/** Throws if the collector does not answer, which says nothing about the session. */
export async function hasSession(): Promise<boolean> {
  const key = sessionKey();
  const { actor, ...rest } = await api<SessionJson>("/session", { signal: AbortSignal.timeout(10_000) });
  // A login may have overtaken the question.
  if (key !== sessionKey()) return hasSession();
  me.value = actor === null ? undefined : { actor, ...rest };
  hasUsers.value = rest.hasUsers;
  return actor !== null;
}

/** Takes a login link's secret, or a name and a password. If that fails, `loginFault` says why. */
export async function logIn(proof: string | { name: string; password: string }): Promise<boolean> {
  try {
    const body = typeof proof === "string" ? { secret: proof } : proof;
    keepSessionKey((await api<{ key: string }>("/login", { body })).key);
    loginNote.value = "";
    return true;
  } catch (error) {
    loginFault.value = faultOf(error).replace(
      /^(.)(.*?)\.?$/s,
      (_, first: string, rest) => `${first.toUpperCase()}${rest}.`,
    );
    return false;
  }
}

export async function logOut(): Promise<void> {
  // Without its key the session is of no use here, even if the collector cannot be told.
  await api("/logout", { method: "POST" }).catch(() => {});
  keepSessionKey(undefined);
  me.value = undefined;
  session.value = "out";
}
