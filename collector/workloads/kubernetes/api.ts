import * as http from "node:http";
import * as https from "node:https";
import { codeOf, messageOf, Refusal } from "../../../shared/refusal.ts";
import type { Access } from "./kubeconfig.ts";

/** Of one page, or of one event of a watch. */
const MOST_CHARACTERS = 64 * 1024 * 1024;
const PAGE = 500;
const WATCH_SECONDS = 60;
/** The server ends a watch by itself, so a longer silence is a dead connection. */
const SILENCE_MS = (WATCH_SECONDS + 15) * 1000;

type Query = Record<string, string>;

interface Call {
  method?: string;
  query?: Query;
  body?: object;
}

interface Status {
  code?: number;
  message?: string;
  details?: { causes?: { message?: string }[] };
}

export interface Versioned {
  metadata: { name: string; namespace?: string; resourceVersion: string };
}

/** The server's own refusal. */
export class ApiRefusal extends Refusal {
  readonly status: number;

  constructor(status: number, { message = "", details }: Status) {
    const remedy = { 401: "; check the token or certificate", 403: "; see the role in docs/kubernetes.md" }[status];
    const cause = (status === 429 && details?.causes?.[0]?.message) || message;
    super(
      status === 429 && cause
        ? cause.slice(0, 300)
        : `it answered ${status} ${cause.slice(0, 300)}`.trim() + (remedy ?? ""),
    );
    this.status = status;
  }
}

function parsed<Value>(text: string): Value | undefined {
  try {
    return (JSON.parse(text) as Value | null) ?? undefined;
  } catch {
    return undefined;
  }
}

const foreign = (): Refusal => new Refusal("its answer is not that of a Kubernetes API server; check the server's URL");

/** The few calls that Wakeherd makes. A redirect is never followed, as it would take the token elsewhere. */
export class Api {
  readonly #access: Access;
  readonly #client: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor(access: Access) {
    this.#access = access;
    this.#client = access.server.protocol === "https:" ? https : http;
    this.#agent = new this.#client.Agent({ ...access.tls(), keepAlive: true, timeout: 20_000 });
  }

  async call<Answer>(path: string, call: Call, signal: AbortSignal): Promise<Answer> {
    const answer = parsed<Answer>(await this.#whole(await this.#open(path, call, signal)));
    if (!answer) throw foreign();
    return answer;
  }

  /** Hands over the objects page by page, so that only one page is held whole. Gives the version to watch from. */
  async list<Item>(path: string, query: Query, signal: AbortSignal, take: (item: Item) => void): Promise<string> {
    type Page = { items?: Item[]; metadata?: { continue?: string; resourceVersion?: string } };
    let next = "";
    for (;;) {
      const paged = { ...query, limit: String(PAGE), ...(next && { continue: next }) };
      const { items, metadata } = await this.call<Page>(path, { query: paged }, signal);
      if (!Array.isArray(items) || !metadata?.resourceVersion) throw foreign();
      for (const item of items) take(item);
      if (!metadata.continue) return metadata.resourceVersion;
      next = metadata.continue;
    }
  }

  /** The changes since `query.resourceVersion`, for about a minute. */
  async *watch<Item>(path: string, query: Query, signal: AbortSignal): AsyncGenerator<{ type: string; object: Item }> {
    const watching = { ...query, watch: "true", allowWatchBookmarks: "true", timeoutSeconds: String(WATCH_SECONDS) };
    let rest = "";
    for await (const chunk of (await this.#open(path, { query: watching }, signal)) as AsyncIterable<string>) {
      const lines = chunk.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      if (rest.length > MOST_CHARACTERS) throw new Refusal("an event is over the limit of 64 MiB");
      for (const line of lines) {
        const event = parsed<{ type: string; object?: Item & Status }>(line);
        if (!event?.object) throw foreign();
        if (event.type === "ERROR") throw new ApiRefusal(event.object.code ?? 500, event.object);
        yield { type: event.type, object: event.object };
      }
    }
  }

  async #whole(response: AsyncIterable<string>): Promise<string> {
    let text = "";
    for await (const chunk of response) {
      if ((text += chunk).length > MOST_CHARACTERS) throw new Refusal("its answer is over the limit of 64 MiB");
    }
    return text;
  }

  async #open(path: string, { method, query, body }: Call, signal: AbortSignal): Promise<http.IncomingMessage> {
    const { server } = this.#access;
    const url = new URL(
      `${server.pathname.replace(/\/$/, "")}${path}?${new URLSearchParams(query).toString()}`,
      server,
    );
    const token = this.#access.token();
    const headers = {
      accept: "application/json",
      "user-agent": "wakeherd",
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json" }),
    };
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = this.#client.request(url, { method, headers, signal, agent: this.#agent }, resolve);
      request.setTimeout(SILENCE_MS, () => request.destroy(new Error("it fell silent")));
      request.on("error", reject).end(body && JSON.stringify(body));
    }).catch((error: unknown) => {
      signal.throwIfAborted();
      const remedy = /CERT|SIGNATURE/.test(codeOf(error) ?? "") ? "; check the CA and the server's name" : "";
      throw new Refusal(`no answer from ${server.origin}: ${messageOf(error).trim()}${remedy}`);
    });
    response.setEncoding("utf8");
    if (response.statusCode! < 300) return response;
    throw new ApiRefusal(response.statusCode!, parsed<Status>(await this.#whole(response)) ?? {});
  }
}
