import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import type { LiveMessage, Subscription } from "../collector/api/live/protocol.ts";
import { formatDuration } from "../shared/duration.ts";
import { Refusal } from "../shared/refusal.ts";
import { callCollector, endpoint, explain, type ClientOptions } from "./client.ts";

/** The collector sends a summary every second, so this much silence means a dead line or a frozen collector. */
const SILENCE_MS = 10_000;
const LONGEST_RETRY_MS = 3000;
const UNAUTHORISED = new Set([401, 403]);
/** The subscription is wrong, or the token has ended. */
const FINAL_CLOSES = new Set([1008, 4001]);

export interface Listener {
  message(message: LiveMessage): void;
  /** With the cause when the connection is lost, and with none when it is back. */
  outage(cause: string | undefined): void;
}

/** A subscription to the collector's WebSocket that outlasts outages. */
export class Live {
  readonly #options: ClientOptions;
  readonly #listener: Listener;
  #subscription: Subscription = {};
  #socket: WebSocket | undefined;
  #isOut = false;

  constructor(options: ClientOptions, listener: Listener) {
    this.#options = options;
    this.#listener = listener;
  }

  subscribe(subscription: Subscription): void {
    this.#subscription = subscription;
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(subscription));
  }

  /** Ends only with a refusal that trying again would not mend. So does a first try that fails, as it is likely a slip. */
  async run(): Promise<never> {
    for (let tries = 0, hasWorked = false; ; tries++) {
      const { cause, worked, isFinal } = await this.#connection();
      if (worked) [tries, hasWorked] = [0, true];
      if (isFinal || !hasWorked) {
        // A plain request gets the collector's own words on what is wrong with the token or the URL.
        if (!worked) await callCollector(this.#options, "/domains", { patienceMs: SILENCE_MS, quiet: true });
        throw new Refusal(cause);
      }
      if (!this.#isOut) this.#listener.outage(cause);
      this.#isOut = true;
      await sleep(Math.min(LONGEST_RETRY_MS, 200 * 2 ** tries) * (0.5 + Math.random() / 2));
    }
  }

  #connection(): Promise<{ cause: string; worked: boolean; isFinal: boolean }> {
    const { url, socketPath, release, ...credentials } = endpoint(this.#options, "api/live");
    const { connect } = process.getBuiltinModule("node:net");
    const local = socketPath === undefined ? {} : { createConnection: () => connect(socketPath) };
    const socket = (this.#socket = new WebSocket(url, { ...credentials, ...local }));
    const end = { cause: "", worked: false, isFinal: false };
    const giveUp = (cause: string): void => {
      end.cause ||= cause;
      socket.terminate();
    };
    const silence = setTimeout(giveUp, SILENCE_MS, `the collector has said nothing for ${formatDuration(SILENCE_MS)}`);
    socket.on("open", () => this.subscribe(this.#subscription));
    socket.on("error", (error) => (end.cause ||= explain(this.#options, error)));
    socket.on("unexpected-response", (_, { statusCode = 0, statusMessage }) => {
      end.isFinal = UNAUTHORISED.has(statusCode);
      giveUp(`the WebSocket at ${url.href} was refused with "${statusCode} ${statusMessage}"`);
    });
    socket.on("message", (data: Buffer) => {
      silence.refresh();
      end.worked = true;
      if (this.#isOut) this.#listener.outage(undefined);
      this.#isOut = false;
      this.#listener.message(JSON.parse(data.toString()) as LiveMessage);
    });
    return new Promise((resolve) =>
      socket.on("close", (code, reason) => {
        clearTimeout(silence);
        release();
        end.cause ||= reason.toString() || "the connection to the collector has closed";
        end.isFinal ||= FINAL_CLOSES.has(code);
        resolve(end);
      }),
    );
  }
}
