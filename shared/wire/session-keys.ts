import { createCipheriv, createDecipheriv, hkdfSync } from "node:crypto";
import { MacKey } from "./mac.ts";

export const NONCE_BYTES = 16;
const COUNTER_BYTES = 6;
const TAG_BYTES = 16;

/** Several keys from one call, since the call costs far more than its length does. */
export function deriveKeys(
  nodeKey: Uint8Array,
  purpose: string,
  salt: Uint8Array = new Uint8Array(),
): [Buffer, Buffer, Buffer] {
  const all = Buffer.from(hkdfSync("sha256", nodeKey, salt, `wakeherd ${purpose}`, 96));
  return [all.subarray(0, 32), all.subarray(32, 64), all.subarray(64)];
}

function ivOf(counter: number): Buffer {
  const iv = Buffer.alloc(12);
  iv.writeUIntBE(counter, 0, COUNTER_BYTES);
  return iv;
}

/**
 * What keeps an aggregator out of a session between a member and the collector. The keys derive from the node's key
 * and a nonce from each side, so nothing recorded in one session is valid in another.
 */
export class SessionKeys {
  readonly frameKey: MacKey;
  readonly #sendKey: Buffer;
  readonly #receiveKey: Buffer;
  #sent = 0;
  #received = 0;

  constructor(side: "agent" | "collector", nodeKey: Uint8Array, ...nonces: Uint8Array[]) {
    if (nonces.some((nonce) => nonce.length !== NONCE_BYTES)) throw new RangeError("a nonce has the wrong length");
    const [frames, up, down] = deriveKeys(nodeKey, "session", Buffer.concat(nonces));
    this.frameKey = new MacKey(frames);
    [this.#sendKey, this.#receiveKey] = side === "agent" ? [up, down] : [down, up];
  }

  seal(plain: Uint8Array): Buffer {
    const iv = ivOf(++this.#sent);
    const cipher = createCipheriv("aes-256-gcm", this.#sendKey, iv);
    return Buffer.concat([iv.subarray(0, COUNTER_BYTES), cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }

  /** `undefined` for anything forged, altered, repeated or out of order. */
  open(sealed: Uint8Array): Buffer | undefined {
    if (sealed.length < COUNTER_BYTES + TAG_BYTES) return undefined;
    const counter = Buffer.from(sealed.subarray(0, COUNTER_BYTES)).readUIntBE(0, COUNTER_BYTES);
    if (counter <= this.#received) return undefined;
    const decipher = createDecipheriv("aes-256-gcm", this.#receiveKey, ivOf(counter));
    decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    const plain = decipher.update(sealed.subarray(COUNTER_BYTES, -TAG_BYTES));
    try {
      decipher.final();
    } catch {
      return undefined;
    }
    this.#received = counter;
    return plain;
  }
}
