import { createSocket, type Socket } from "node:dgram";
import { EventEmitter, once } from "node:events";
import { isIP } from "node:net";
import { codeOf } from "../refusal.ts";

/** One UDP port for IPv4 and IPv6. Nothing here is sure to arrive, so a failed send is the same as a lost datagram. */
export class Unicast extends EventEmitter<{ datagram: [bytes: Buffer, address: string, port: number] }> {
  readonly #sockets = new Map<number, Socket>();

  static async open(address: string | undefined, port: number): Promise<Unicast> {
    const unicast = new Unicast();
    if (address !== undefined) await unicast.#bind(address, port);
    else {
      await unicast.#bind("0.0.0.0", port);
      await unicast.#bind("::", port).catch((error: unknown) => {
        if (codeOf(error) !== "EAFNOSUPPORT") throw error;
      });
    }
    return unicast;
  }

  send(bytes: Uint8Array, address: string, port: number): void {
    if (port > 0) this.#sockets.get(isIP(address))?.send(bytes, port, address, () => {});
  }

  close(): void {
    for (const socket of this.#sockets.values()) socket.close();
    this.#sockets.clear();
  }

  async #bind(address: string, port: number): Promise<void> {
    const family = isIP(address);
    // The answers of a whole domain can arrive within a millisecond.
    const options = { recvBufferSize: 4 * 1024 * 1024, ipv6Only: family === 6 };
    const socket = createSocket({ ...options, type: family === 6 ? "udp6" : "udp4" });
    socket.on("message", (bytes, from) => this.emit("datagram", bytes, from.address, from.port));
    await once(socket.bind(port, address), "listening");
    socket.on("error", () => {});
    this.#sockets.set(family, socket);
  }
}
