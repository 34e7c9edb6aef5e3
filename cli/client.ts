import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Command } from "commander";
import { messageOf, Refusal } from "../shared/refusal.ts";

export interface ClientOptions {
  data: string;
  json?: boolean;
}

export interface Call {
  method?: "GET" | "POST" | "DELETE";
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
}

/** Adds the options of every command that talks to a collector. */
export function withCollector(command: Command): Command {
  return command
    .option("--data <dir>", "the collector's data folder, on its own host", "/var/lib/wakeherd-collector")
    .option("--json", "print JSON");
}

/** Calls a route under /api, such as `/nodes`, and throws the collector's refusal if there is one. */
export function callCollector<Result>(options: ClientOptions, route: string, call: Call = {}): Promise<Result> {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(call.query ?? {})) if (value !== undefined) query.set(key, String(value));
  const method = call.method ?? (call.body === undefined ? "GET" : "POST");
  return new Promise((resolve, reject) => {
    const socketPath = join(options.data, "api.sock");
    request({ socketPath, method, path: `/api${route}?${query.toString()}` }, (response) => {
      json(response).then((body) => {
        if (response.statusCode === 200) resolve(body as Result);
        else reject(new Refusal((body as { error: string }).error));
      }, reject);
    })
      .on("error", (error) => reject(new Refusal(`no collector answers in ${options.data}: ${messageOf(error)}`)))
      .end(call.body === undefined ? undefined : JSON.stringify(call.body));
  });
}
