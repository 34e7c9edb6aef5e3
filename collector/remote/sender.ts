import { setTimeout as sleep } from "node:timers/promises";
import { compress } from "snappyjs";
import { messageOf } from "../../shared/refusal.ts";
import { retryAfterMs } from "../notify/http.ts";
import { described, type Answer, type Endpoint } from "./endpoint.ts";
import type { Report } from "./report.ts";

const HEADERS = {
  "content-encoding": "snappy",
  "content-type": "application/x-protobuf",
  "x-prometheus-remote-write-version": "0.1.0",
};
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 10_000;
const LONGEST_ASKED_WAIT_MS = 300_000;

/** These speak of the address or the login, not of the samples, so the next request would fare no better. */
const isShutOut = ({ status }: Answer): boolean =>
  (status >= 300 && status < 400) || [401, 403, 404, 405, 407].includes(status);

/** Delivers requests by the specification's rules: 5xx and 429 are tried again, and any other refusal is final. */
export class Sender {
  /** The store may have restarted since this was last cleared, and lost what it had only in memory. */
  interrupted = false;
  readonly #endpoint: Endpoint;
  readonly #report: Report;
  readonly #signal: AbortSignal;
  #shutOut = true;
  #knocking: Promise<void> | undefined;

  constructor(endpoint: Endpoint, report: Report, signal: AbortSignal) {
    this.#endpoint = endpoint;
    this.#report = report;
    this.#signal = signal;
    endpoint.dropped = () => (this.interrupted = true);
  }

  /**
   * Waits until the store lets the collector in. It is tried with empty requests, so that a wrong URL or an expired
   * token holds readings back and does not lose them.
   */
  async admitted(): Promise<void> {
    if (!this.#shutOut) return;
    await (this.#knocking ??= this.#deliver(compress(Buffer.alloc(0)), isShutOut).then(() => {
      this.#shutOut = false;
      this.#knocking = undefined;
    }));
  }

  /** Ends when the store has taken or refused the request. With `repeat`, it may have the samples already. */
  async send({ bytes, samples }: { bytes: Buffer; samples: number }, repeat: boolean): Promise<void> {
    const body = compress(bytes);
    await this.admitted();
    let doubtful = repeat;
    const answer = await this.#deliver(body, undefined, () => (doubtful = true));
    if (isShutOut(answer)) this.#shutOut = true;
    // Prometheus refuses what it has, so after a lost answer a 400 is no sign of a loss.
    if (answer.status < 300) this.#report.sent(samples, repeat ? "repeated" : "stored");
    else if (doubtful && [400, 409].includes(answer.status)) this.#report.sent(samples, "repeated");
    else this.#report.refused(samples, described(answer));
  }

  async #deliver(body: Buffer, isPassing?: (answer: Answer) => boolean, unanswered?: () => void): Promise<Answer> {
    const signal = this.#signal;
    for (let waitMs = FIRST_WAIT_MS; ; waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
      let askedMs = 0;
      try {
        const answer = await this.#endpoint.post("", HEADERS, body, signal);
        if (answer.status < 500 && answer.status !== 429 && !isPassing?.(answer)) {
          this.#report.reached();
          return answer;
        }
        if (answer.status >= 500) this.interrupted = true;
        askedMs = retryAfterMs(answer.headers);
        this.#report.failed(described(answer));
      } catch (error) {
        signal.throwIfAborted();
        this.interrupted = true;
        if (!messageOf(error).includes("ECONNREFUSED")) unanswered?.();
        this.#report.failed(messageOf(error));
      }
      const jittered = waitMs * (0.75 + Math.random() / 2);
      await sleep(Math.max(jittered, Math.min(askedMs, LONGEST_ASKED_WAIT_MS)), undefined, { signal, ref: false });
    }
  }
}
