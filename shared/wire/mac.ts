import { hash } from "node:crypto";

const MAC_BYTES = 16;
const BLOCK_BYTES = 64;
const DIGEST_BYTES = 32;

const inner = Buffer.alloc(4096);
const outer = Buffer.alloc(BLOCK_BYTES + DIGEST_BYTES);

const padded = (key: Uint8Array, pad: number): Uint8Array =>
  new Uint8Array(BLOCK_BYTES).map((_, index) => (key[index] ?? 0) ^ pad);

/**
 * HMAC-SHA-256 (RFC 2104), cut to 128 bits. Every frame has one, and two calls of `hash` cost a third of what
 * `createHmac` does, which makes a native object each time.
 */
export class MacKey {
  readonly #innerPad: Uint8Array;
  readonly #outerPad: Uint8Array;

  constructor(key: Uint8Array) {
    if (key.length > BLOCK_BYTES) throw new RangeError("a MAC's key is longer than a block");
    this.#innerPad = padded(key, 0x36);
    this.#outerPad = padded(key, 0x5c);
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

  /** One character a byte, since a string is cheaper to get than a buffer. */
  #digest(bytes: Uint8Array): string {
    const length = BLOCK_BYTES + bytes.length;
    const keyed = length <= inner.length ? new Uint8Array(inner.buffer, 0, length) : new Uint8Array(length);
    keyed.set(this.#innerPad);
    keyed.set(bytes, BLOCK_BYTES);
    const digest = hash("sha256", keyed, "binary");
    outer.set(this.#outerPad);
    for (let index = 0; index < DIGEST_BYTES; index++) outer[BLOCK_BYTES + index] = digest.charCodeAt(index);
    return hash("sha256", outer, "binary");
  }
}
