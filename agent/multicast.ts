import { createSocket, type Socket } from "node:dgram";
import { isIP } from "node:net";
import type { Log } from "../shared/log.ts";
import { inSubnet, type LocalAddress } from "../shared/net/interfaces.ts";
import { MULTICAST_GROUP, MULTICAST_PORT } from "../shared/wire/protocol.ts";

/** The discovery group on each real network. It is only a hint, so every fault here is logged and nothing more. */
export class Multicast {
  readonly #log: Log;
  readonly #received: (bytes: Buffer, from: string) => void;
  #receiver: Socket | undefined;
  #senders: Socket[] = [];

  constructor(log: Log, received: (bytes: Buffer, from: string) => void) {
    this.#log = log;
    this.#received = received;
  }

  /** Leaves the group and joins it anew. `confined` drops what other programs' memberships let in from elsewhere. */
  join(addresses: readonly LocalAddress[], confined: boolean): void {
    this.close();
    const usable = addresses.filter(({ address }) => isIP(address) === 4);
    const onePerDevice = [...new Map(usable.toReversed().map((local) => [local.device, local.address])).values()];
    if (usable.length === 0) return;

    // Bound to the group, the socket takes no unicast on any card.
    const receiver = (this.#receiver = this.#socket());
    receiver.on("message", (bytes, { address }) => {
      if (!confined || usable.some(({ subnet }) => inSubnet(address, subnet))) this.#received(bytes, address);
    });
    receiver.bind(MULTICAST_PORT, MULTICAST_GROUP, () => {
      for (const address of onePerDevice) this.#attempt(() => receiver.addMembership(MULTICAST_GROUP, address));
    });
    this.#senders = onePerDevice.map((address) => {
      const sender = this.#socket();
      // A sender that cannot be tied to its card is given up, or it would send through the default one.
      return sender.bind(0, address, () => this.#attempt(() => sender.setMulticastInterface(address)) || this.close());
    });
  }

  send(bytes: Uint8Array): void {
    // On a later turn, so that sockets from a `join` just before are tied to their cards.
    setImmediate(() => {
      for (const sender of this.#senders) sender.send(bytes, MULTICAST_PORT, MULTICAST_GROUP, () => {});
    });
  }

  close(): void {
    for (const socket of [this.#receiver, ...this.#senders.splice(0)]) socket?.close();
    this.#receiver = undefined;
  }

  #socket(): Socket {
    return createSocket({ type: "udp4", reuseAddr: true }).on("error", (error) => {
      this.#log.warn(`multicast is not available: ${error.message}`);
      this.close();
    });
  }

  #attempt(step: () => void): boolean {
    try {
      step();
      return true;
    } catch (error) {
      this.#log.warn(`multicast is not available on one network: ${(error as Error).message}`);
      return false;
    }
  }
}
