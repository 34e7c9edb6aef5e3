import { randomBytes } from "node:crypto";
import { Hello, Order, Report, Up, Welcome, type Down } from "../../shared/wire/generated/wire.js";
import { NONCE_BYTES, SessionKeys } from "../../shared/wire/session-keys.ts";
import { WELCOME } from "../../shared/wire/protocol.ts";
import type { Link } from "./dial.ts";

/** The agent's end of one session with the collector, over a link that may pass through an aggregator. */
export class Session {
  readonly #link: Link;
  readonly #nodeKey: Uint8Array;
  readonly #nonce = randomBytes(NONCE_BYTES);
  #hello: Buffer | undefined;
  #keys: SessionKeys | undefined;

  constructor(link: Link, nodeKey: Uint8Array) {
    this.#link = link;
    this.#nodeKey = nodeKey;
  }

  get open(): boolean {
    return this.#keys !== undefined;
  }

  /** It may be repeated. The nonce stays, so that a slow answer to an earlier Hello still counts. */
  greet(hello: Hello.$Properties): void {
    this.#hello ??= new SessionKeys("agent", this.#nodeKey, this.#nonce).seal(Hello.encode(hello).finish());
    this.#link.send(Up.encode({ nonce: this.#nonce, sealed: this.#hello }).finish());
  }

  /** The collector's verdict, if this is its answer to this session's Hello. */
  welcome({ nonce, sealed }: Down): number | undefined {
    if (this.#keys) return undefined;
    const keys = new SessionKeys("agent", this.#nodeKey, this.#nonce, nonce);
    const plain = keys.open(sealed);
    const verdict = plain && Welcome.decode(plain).verdict;
    if (verdict === WELCOME.goAhead) this.#keys = keys;
    return verdict;
  }

  order({ sealed }: Down): Order | undefined {
    const plain = this.#keys?.open(sealed);
    return plain && Order.decode(plain);
  }

  sendFrame(frame: Uint8Array, urgent: boolean): void {
    if (this.#keys) this.#link.send(Up.encode({ frame, mac: this.#keys.frameKey.macOf(frame), urgent }).finish());
  }

  report(report: Report.$Properties): void {
    if (this.#keys) this.#link.send(Up.encode({ sealed: this.#keys.seal(Report.encode(report).finish()) }).finish());
  }
}
