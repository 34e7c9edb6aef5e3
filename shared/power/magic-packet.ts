import { createSocket } from "node:dgram";
import { once } from "node:events";
import { inSubnet, localAddresses } from "../net/interfaces.ts";
import type { WakeTarget } from "./notes.ts";

export function magicPacket(mac: string): Buffer {
  return Buffer.from("ff".repeat(6) + mac.replaceAll(":", "").repeat(16), "hex");
}

/** The last address of an IPv4 subnet. */
export function broadcastOf(subnet: string): string {
  const [network = "", prefix] = subnet.split("/");
  const hostBits = (index: number): number => Math.min(8, Math.max(0, (index + 1) * 8 - Number(prefix)));
  return network
    .split(".")
    .map((byte, index) => Number(byte) | ((1 << hostBits(index)) - 1))
    .join(".");
}

/** Sends from `confinedTo`, if that is given, and then never to the network of another of this machine's cards. */
export async function sendMagicPacket({ mac, subnet }: WakeTarget, port: number, confinedTo?: string): Promise<void> {
  const broadcast = broadcastOf(subnet);
  const [own] = localAddresses(confinedTo);
  const isElsewhere = (local: { device: string; subnet: string }): boolean =>
    local.device !== own?.device && inSubnet(broadcast, local.subnet);
  if (confinedTo !== undefined && localAddresses().some(isElsewhere)) {
    throw new Error(`${subnet} is on another interface than --address ${confinedTo}`);
  }
  const socket = createSocket("udp4");
  try {
    await once(socket.bind(0, confinedTo), "listening");
    socket.setBroadcast(true);
    await new Promise<void>((resolve, reject) => {
      socket.send(magicPacket(mac), port, broadcast, (error) => (error ? reject(error) : resolve()));
    });
  } finally {
    socket.close();
  }
}
