import { signal } from "@preact/signals";
import { messageOf } from "../../shared/refusal.ts";
import { SCOPE_NAMES, type Role, type Scope } from "../api/roles.ts";

const KEY_ITEM = `wakeherd-key ${location.pathname}`;

export const session = signal<"unknown" | "in" | "out">("unknown");
/** Who is logged in. `user` is null for a login link. */
export const me = signal<{ actor: string; user: string | null; role: Role; scopes: Scope[] } | undefined>(undefined);

/** Whether to offer a control. The collector checks again. */
export function may(scope: Scope): boolean {
  return me.value?.scopes.includes(scope) ?? false;
}

/** Why the last login link did not work. */
export const loginFault = signal("");

/** The half of the session's secret that is not in the cookie. */
export function sessionKey(): string {
  return localStorage.getItem(KEY_ITEM) ?? "";
}

/** The collector's own sentence, and the HTTP status that came with it. */
export class Refused extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

/** Calls a route under /api: a POST if there is a body, unless it starts with a method, as `DELETE /users/ada` does. */
export async function call<Result>(route: string, body?: unknown, signal?: AbortSignal): Promise<Result> {
  const [, method = body === undefined ? "GET" : "POST", path] = /^(?:([A-Z]+) )?(.*)$/s.exec(route)!;
  const response = await fetch(`api${path}`, {
    method,
    headers: { "wakeherd-key": sessionKey(), "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });
  if (response.ok) return (await response.json()) as Result;
  const answer = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Refused(answer.error ?? `the server answered ${response.status}`, response.status);
}

/** Throws if the collector does not answer, which says nothing about the session. */
export async function hasSession(): Promise<boolean> {
  const { actor } = await call<{ actor: string | null }>("/session", undefined, AbortSignal.timeout(10_000));
  me.value = actor === null ? undefined : { actor, user: null, role: "admin", scopes: SCOPE_NAMES };
  return actor !== null;
}

export async function logIn(secret: string): Promise<void> {
  try {
    localStorage.setItem(KEY_ITEM, (await call<{ key: string }>("/login", { secret })).key);
  } catch (error) {
    loginFault.value = messageOf(error);
  }
}

export async function logOut(): Promise<void> {
  // Without its key the session is of no use here, even if the collector cannot be told.
  await call("/logout", {}).catch(() => {});
  localStorage.removeItem(KEY_ITEM);
  session.value = "out";
}
