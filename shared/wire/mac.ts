import { hash } from "node:crypto";
import type { Footprint } from "../footprint.ts";

const MAC_BYTES = 16;
const BLOCK_BYTES = 64;
const DIGEST_BYTES = 32;

const KEY_WORDS = BLOCK_BYTES / 4;

const inner = new Uint8Array(4096);
const outer = new Uint8Array(BLOCK_BYTES + DIGEST_BYTES);
const innerPad = new Int32Array(inner.buffer, 0, KEY_WORDS);
const outerPad = new Int32Array(outer.buffer, 0, KEY_WORDS);
/** The starts of `inner`, by their length. */
const starts: (Uint8Array | undefined)[] = Array.from({ length: inner.length + 1 });

/**
 * HMAC-SHA-256 (RFC 2104), cut to 128 bits. Every frame has one, and two calls of `hash` cost a third of what
 * `createHmac` does, which makes a native object each time.
 */
export class MacKey {
  readonly #words: Int32Array;

  constructor(key: Uint8Array) {
    if (key.length > BLOCK_BYTES) throw new RangeError("a MAC's key is longer than a block");
    inner.fill(0, 0, BLOCK_BYTES).set(key);
    this.#words = innerPad.slice();
  }

  macOf(bytes: Uint8Array): Buffer {
    const digest = this.#digest(bytes);
    const mac = Buffer.allocUnsafe(MAC_BYTES);
    for (let index = 0; index < MAC_BYTES; index++) mac[index] = digest.charCodeAt(index);
    return mac;
  }

  /** It takes as long wherever the first difference lies. */
  matches(bytes: Uint8Array, mac: Uint8Array): boolean {
    if (mac.length !== MAC_BYTES) return false;
    const digest = this.#digest(bytes);
    let difference = 0;
    for (let index = 0; index < MAC_BYTES; index++) difference |= mac[index]! ^ digest.charCodeAt(index);
    return difference === 0;
  }

  mark(footprint: Footprint): void {
    footprint.add(this, this.#words);
  }

  /** One character a byte, since a string is cheaper to get than a buffer. */
  #digest(bytes: Uint8Array): string {
    const length = BLOCK_BYTES + bytes.length;
    for (let index = 0; index < KEY_WORDS; index++) {
      innerPad[index] = this.#words[index]! ^ 0x36_36_36_36;
      outerPad[index] = this.#words[index]! ^ 0x5c_5c_5c_5c;
    }
    const fits = length <= inner.length;
    const keyed = fits ? (starts[length] ??= inner.subarray(0, length)) : new Uint8Array(length);
    if (!fits) keyed.set(inner.subarray(0, BLOCK_BYTES));
    keyed.set(bytes, BLOCK_BYTES);
    const digest = hash("sha256", keyed, "binary");
    for (let index = 0; index < DIGEST_BYTES; index++) outer[BLOCK_BYTES + index] = digest.charCodeAt(index);
    return hash("sha256", outer, "binary");
  }
}
