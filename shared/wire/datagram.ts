import { Datagram, Ping } from "./generated/wire.js";
import { PROTOCOL_VERSION } from "./protocol.ts";
import { MacKey } from "./mac.ts";
import { deriveKeys } from "./session-keys.ts";

export type PingKeys = Record<"ping" | "pong", MacKey>;

/** Keep them: deriving them takes many times as long as a ping does. */
export function pingKeysOf(base64NodeKey: string): PingKeys {
  const [ping, pong] = deriveKeys(Buffer.from(base64NodeKey, "base64"), "pings");
  return { ping: new MacKey(ping), pong: new MacKey(pong) };
}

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

  ping(keys: PingKeys, fields: Ping.$Properties): Uint8Array {
    const ping = Ping.encode(fields).finish();
    return this.encode({ ping, mac: keys.ping.macOf(ping) });
  }

  /** The answer to a ping, if the collector made it for the holder of these keys. */
  pong(keys: PingKeys, { ping, mac }: Datagram): Uint8Array | undefined {
    if (!keys.ping.matches(ping, mac)) return undefined;
    return this.encode({ pong: ping, mac: keys.pong.macOf(ping) });
  }

  isPongOf(keys: PingKeys, { pong, mac }: Datagram): boolean {
    return keys.pong.matches(pong, mac);
  }
}
