import { Agent as PlainAgent, request, STATUS_CODES, type IncomingMessage } from "node:http";
import { Agent as SecureAgent } from "node:https";
import type { Socket } from "node:net";
import { Secret } from "../../shared/config/secret.ts";
import { codeOf } from "../../shared/refusal.ts";
import { VERSION } from "../../shared/version.ts";
import type { RemoteConfig } from "./config.ts";

/** Longer than a store keeps writes in memory alone, and shorter than proxies leave an idle connection open. */
const IDLE_MS = 9000;
const TIMEOUT_MS = 30_000;
const MOST_ANSWER_BYTES = 64 * 1024 * 1024;

export interface Answer {
  status: number;
  headers: IncomingMessage["headers"];
  body: string;
}

/** The status, with the start of what the store said about it. */
export function described({ status, body }: Answer): string {
  const words = body.trim().replaceAll(/\s+/g, " ").slice(0, 300);
  return `it answered ${status} ${STATUS_CODES[status] ?? ""}${words && `: ${words}`}`;
}

function commonHeaders({ token, user, password, headers }: RemoteConfig): Record<string, string> {
  const own = Object.entries(headers).map(([name, value]) => [name, value instanceof Secret ? value.reveal() : value]);
  const login = Buffer.from(`${user}:${password?.reveal()}`).toString("base64");
  return {
    ...(Object.fromEntries(own) as Record<string, string>),
    "user-agent": `wakeherd/${VERSION}`,
    ...(token && { authorization: `Bearer ${token.reveal().trim()}` }),
    ...(password && { authorization: `Basic ${login}` }),
  };
}

/** One URL of the store, over connections that are kept open. */
export class Endpoint {
  /** Called when the store closes a connection that it had offered to keep, as a crash does. */
  dropped = (): void => {};
  readonly #url: URL;
  readonly #headers: Record<string, string>;
  readonly #agent: PlainAgent;
  readonly #keptOpen = new WeakMap<Socket, boolean>();

  constructor(url: URL, config: RemoteConfig) {
    this.#url = url;
    this.#headers = commonHeaders(config);
    const options = { keepAlive: true, timeout: IDLE_MS };
    this.#agent = url.protocol === "https:" ? new SecureAgent({ ...options, ca: config.ca }) : new PlainAgent(options);
  }

  /** Rejects if no whole answer came, with the error's code alone, since its message can quote the URL. */
  async post(path: string, headers: Record<string, string>, body: Uint8Array, signal: AbortSignal): Promise<Answer> {
    const url = new URL(this.#url);
    url.pathname += path;
    const options = { method: "POST", headers: { ...this.#headers, ...headers }, agent: this.#agent, signal };
    const outgoing = request(url, options);
    let cause: string | undefined;
    const giveUp = (why: string): void => void outgoing.destroy(new Error((cause = why)));
    const timer = setTimeout(giveUp, TIMEOUT_MS, `it did not answer within ${TIMEOUT_MS / 1000} s`);
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        outgoing.on("response", resolve).on("error", reject).end(body);
      });
      this.#watch(response.socket, outgoing.shouldKeepAlive);
      const pieces: Buffer[] = [];
      let size = 0;
      for await (const piece of response as AsyncIterable<Buffer>) {
        if ((size += piece.length) > MOST_ANSWER_BYTES) giveUp("its answer is over 64 MiB");
        pieces.push(piece);
      }
      return { status: response.statusCode!, headers: response.headers, body: Buffer.concat(pieces).toString() };
    } catch (error) {
      const code = codeOf(error) ?? "no code";
      const remedy = /CERT|SIGNATURE/.test(code) ? '; check its certificate against "ca" under history.remote' : "";
      throw new Error(cause ?? `the connection failed (${code})${remedy}`, { cause: error });
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    this.#agent.destroy();
  }

  #watch(socket: Socket, keptOpen: boolean): void {
    const ended = (): void => {
      if (this.#keptOpen.get(socket)) this.dropped();
    };
    if (!this.#keptOpen.has(socket)) socket.once("end", ended).on("error", ended);
    this.#keptOpen.set(socket, keptOpen);
  }
}
