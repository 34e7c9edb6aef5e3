import { Datagram, Ping } from "./generated/wire.js";
import { PROTOCOL_VERSION } from "./protocol.ts";
import { MacKey } from "./mac.ts";
import { deriveKey } from "./session-keys.ts";

/** Writes and reads the UDP messages of one fleet. Several fleets can share a network, and so the multicast group. */
export class Datagrams {
  readonly #fleet: Buffer;

  constructor(fingerprint: string) {
    this.#fleet = Buffer.from(fingerprint, "base64url").subarray(0, 8);
  }

  encode(fields: Datagram.$Properties): Uint8Array {
    return Datagram.encode({ ...fields, version: PROTOCOL_VERSION, fleet: this.#fleet }).finish();
  }

  /** Throws the reason why a datagram is none of this fleet's. */
  decode(bytes: Uint8Array): Datagram {
    let datagram: Datagram;
    try {
      datagram = Datagram.decode(bytes);
    } catch {
      throw new Error("it is not a Wakeherd message");
    }
    if (!this.#fleet.equals(Buffer.from(datagram.fleet))) throw new Error("it is not from this fleet");
    if (datagram.version !== PROTOCOL_VERSION) throw new Error(`it is of protocol version ${datagram.version}`);
    return datagram;
  }

  ping(nodeKey: Uint8Array, fields: Ping.$Properties): Uint8Array {
    const ping = Ping.encode(fields).finish();
    return this.encode({ ping, mac: new MacKey(deriveKey(nodeKey, "ping")).macOf(ping) });
  }

  /** The answer to a ping, if the collector made it for the holder of this key. */
  pong(nodeKey: Uint8Array, { ping, mac }: Datagram): Uint8Array | undefined {
    if (!new MacKey(deriveKey(nodeKey, "ping")).matches(ping, mac)) return undefined;
    return this.encode({ pong: ping, mac: new MacKey(deriveKey(nodeKey, "pong")).macOf(ping) });
  }

  isPongOf(nodeKey: Uint8Array, { pong, mac }: Datagram): boolean {
    return new MacKey(deriveKey(nodeKey, "pong")).matches(pong, mac);
  }
}
