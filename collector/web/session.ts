import { signal } from "@preact/signals";
import { messageOf } from "../../shared/refusal.ts";

const KEY_ITEM = `wakeherd-key ${location.pathname}`;

export const session = signal<"unknown" | "in" | "out">("unknown");
/** Why the last login link did not work. */
export const loginFault = signal("");

/** The half of the session's secret that is not in the cookie. */
export function sessionKey(): string {
  return localStorage.getItem(KEY_ITEM) ?? "";
}

/** Calls a route under /api: a POST if there is a body. It throws the collector's own sentence if that refuses. */
export async function call<Result>(route: string, body?: unknown, signal?: AbortSignal): Promise<Result> {
  const response = await fetch(`api${route}`, {
    method: body === undefined ? "GET" : "POST",
    headers: { "wakeherd-key": sessionKey(), "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });
  if (response.ok) return (await response.json()) as Result;
  const answer = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Error(answer.error ?? `the server answered ${response.status}`);
}

/** Throws if the collector does not answer, which says nothing about the session. */
export async function hasSession(): Promise<boolean> {
  const { actor } = await call<{ actor: string | null }>("/session", undefined, AbortSignal.timeout(10_000));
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
