import { sessionKey } from "./session-key.ts";

/** The collector's refusal. The message is its own sentence. */
export class ApiError extends Error {
  readonly status: number;
  readonly answer: unknown;

  constructor(status: number, answer: { error?: string }) {
    super(answer.error ?? `the server answered ${status}`);
    this.status = status;
    this.answer = answer;
  }
}

export type Query = Record<string, string | number | boolean | undefined>;

interface Options {
  /** GET, or POST if there is a body. */
  method?: "GET" | "POST" | "PUT" | "DELETE";
  query?: Query;
  body?: unknown;
  signal?: AbortSignal;
}

export function withQuery(route: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
  return given.length > 0 ? `${route}?${new URLSearchParams(given).toString()}` : route;
}

/** Calls a route under /api. It throws an `ApiError` if the collector refuses, and a `TypeError` if it is out of reach. */
export async function api<Result>(route: string, { method, query, body, signal }: Options = {}): Promise<Result> {
  const response = await fetch(`api${withQuery(route, query)}`, {
    method: method ?? (body === undefined ? "GET" : "POST"),
    headers: { "wakeherd-key": sessionKey(), "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });
  if (response.ok) return (await response.json()) as Result;
  throw new ApiError(response.status, (await response.json().catch(() => ({}))) as { error?: string });
}

/** A failed call as a sentence for the user. */
export function faultOf(error: unknown): string {
  if (error instanceof TypeError) return "The collector cannot be reached.";
  return error instanceof Error ? error.message : String(error);
}
