import { readFileSync } from "node:fs";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { machine } from "node:os";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { installPath } from "../../shared/install.ts";
import type { Log } from "../../shared/log.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import type { JoinTokens } from "../identity/join-tokens.ts";
import { Archive, packageLines, runtimeBytes, runtimeObjection } from "./archives.ts";
import { SCRIPT_PATH } from "./command.ts";

/** Enough to fill a link. The other hosts are told to ask again. */
const MOST_DOWNLOADS = 16;
/** A host that reads slowly, or not at all, must not keep its turn. */
const LONGEST_DOWNLOAD_MS = 10 * 60_000;
const LONGEST_STALL_MS = 30_000;
const MOST_SECRET_BYTES = 256;

/** Serves the join script to anyone, and the agent and its runtime to those who show a token's secret. */
export class Downloads {
  readonly #tokens: Pick<JoinTokens, "check">;
  readonly #log: Log;
  readonly #script = readFileSync(installPath("systemd/join.sh"));
  readonly #package: Archive;
  readonly #runtime = new Archive(runtimeBytes);
  readonly #runtimeObjection = runtimeObjection();
  #running = 0;

  constructor(tokens: Pick<JoinTokens, "check">, log: Log, agentPackage = new Archive(packageLines)) {
    this.#package = agentPackage;
    this.#tokens = tokens;
    this.#log = log;
  }

  /** Answers the requests that are for it, and leaves the rest to `others`. */
  before(others: RequestListener): RequestListener {
    return (request, response) => {
      const [path, query] = (request.url ?? "").split("?");
      if (path !== SCRIPT_PATH && !path?.startsWith(`${SCRIPT_PATH}/`)) return others(request, response);
      // Otherwise a stranger could ask for the script without end, on one connection and at no cost.
      response.setHeader("connection", "close");
      if (path === SCRIPT_PATH) return void response.end(this.#script);
      const part = path.slice(SCRIPT_PATH.length + 1);
      this.#answer(part, new URLSearchParams(query), request, response).catch((error: unknown) => {
        // A host that hangs up reports that itself, and may just have had its last byte.
        if (response.headersSent) return;
        this.#log.warn(`refused a download to ${request.socket.remoteAddress}: ${messageOf(error)}`);
        response.writeHead(error instanceof Refusal ? 403 : 500).end(messageOf(error));
      });
    };
  }

  async #answer(
    part: string,
    query: URLSearchParams,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const reply = (status: number, reason?: string): void => void response.writeHead(status).end(reason);
    if (!(Number(request.headers["content-length"]) <= MOST_SECRET_BYTES)) {
      throw new Refusal("a download takes a join token's secret, and nothing else");
    }
    this.#tokens.check(await text(request));
    if (part === "package") return this.#send(this.#package, response);
    if (part !== "runtime") return reply(404, "there is no such download");
    if (query.get("machine") !== machine()) return reply(404, `the collector has Node only for ${machine()}`);
    if (this.#runtimeObjection) return reply(404, `the collector has no Node to give (${this.#runtimeObjection})`);
    return query.get("have") === process.version ? reply(204) : this.#send(this.#runtime, response);
  }

  async #send(archive: Archive, response: ServerResponse): Promise<void> {
    if (this.#running >= MOST_DOWNLOADS) return void response.writeHead(503).end("many hosts are downloading just now");
    this.#running++;
    try {
      response.setTimeout(0);
      const { pieces, bytes } = await archive.read();
      response.setTimeout(LONGEST_STALL_MS).writeHead(200, { "content-length": bytes });
      // A fast reader never makes the socket wait, so heartbeats get their turn between pieces.
      const paced = async function* (): AsyncIterable<Buffer> {
        for (const piece of pieces) yield yieldToOthers(piece);
      };
      await pipeline(paced, response, { signal: AbortSignal.timeout(LONGEST_DOWNLOAD_MS) });
    } finally {
      this.#running--;
    }
  }
}
