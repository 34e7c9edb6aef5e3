import type { Socket } from "node:net";
import type { Log } from "../log.ts";

/** Equal for a TCP socket and the TLS socket over it. */
export const keyOf = ({ remoteAddress, remotePort, localAddress }: Socket): string =>
  `${remoteAddress} ${remotePort} ${localAddress}`;

/**
 * Bounds the connections of a port that anybody can reach. Past the limit, the address that holds the most loses its
 * oldest. So a crowd behind one proxy or NAT may use all the room, and yet no address can keep another out.
 */
export class Lobby {
  readonly #name: string;
  readonly #most: number;
  readonly #log: Log;
  readonly #byAddress = new Map<string, Map<string, Socket>>();
  #count = 0;

  /** `log` hears of every connection that is closed, so it should drop repeats. */
  constructor(name: string, most: number, log: Log) {
    this.#name = name;
    this.#most = most;
    this.#log = log;
  }

  enter(socket: Socket): void {
    const [address, key] = [socket.remoteAddress, keyOf(socket)];
    // It was reset before it could be accepted.
    if (address === undefined) return void socket.destroy();
    this.#forget(address, key);
    const held = this.#byAddress.get(address) ?? new Map<string, Socket>();
    this.#byAddress.set(address, held.set(key, socket));
    socket.once("close", () => held.get(key) === socket && this.#forget(address, key));
    if (++this.#count > this.#most) this.#makeRoom();
  }

  /** For a connection that has shown who it is, and from now on falls under another limit. */
  leave(socket: Socket): void {
    this.#forget(socket.remoteAddress ?? "", keyOf(socket));
  }

  #forget(address: string, key: string): void {
    const held = this.#byAddress.get(address);
    if (!held?.delete(key)) return;
    this.#count--;
    if (held.size === 0) this.#byAddress.delete(address);
  }

  #makeRoom(): void {
    let [address, held] = this.#byAddress.entries().next().value!;
    for (const [other, its] of this.#byAddress) if (its.size > held.size) [address, held] = [other, its];
    const [key, oldest] = held.entries().next().value!;
    this.#forget(address, key);
    oldest.destroy();
    this.#log.warn(`${this.#name} is at its limit of ${this.#most} connections; closing the oldest from ${address}`);
  }
}
