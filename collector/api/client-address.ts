import type { IncomingMessage } from "node:http";
import { BlockList, isIP, isIPv6 } from "node:net";
import { bareAddress, familyOf } from "../../shared/net/interfaces.ts";
import type { ViewConfig } from "./config.ts";
import { isLoopback } from "./loopback.ts";

/** Gives the reader of a request's sender. Anybody can write X-Forwarded-For, so only what a proxy added counts. */
export function clientAddress({ proxies, url, listen }: ViewConfig): (request: IncomingMessage) => string {
  const trusted = new BlockList();
  for (const proxy of proxies ?? (url && isLoopback(listen.host) ? ["127.0.0.1", "::1"] : [])) {
    const [address, bits] = proxy.split("/") as [string, string?];
    if (bits) trusted.addSubnet(address, Number(bits), familyOf(address));
    else trusted.addAddress(address, familyOf(address));
  }
  return ({ socket, headers }) => {
    const hops = String(headers["x-forwarded-for"] ?? "").split(",");
    let address = bareAddress(socket.remoteAddress ?? "");
    while (hops.length > 0 && trusted.check(address, familyOf(address))) {
      const hop = bareAddress(hops.pop()!);
      if (!isIP(hop)) break;
      address = hop;
    }
    return address;
  };
}

/** What one party can be taken to hold: an IPv4 address, or a whole IPv6 /64. */
export function networkOf(address: string): string {
  if (!isIPv6(address)) return address;
  const [head = [], tail = []] = new URL(`http://[${address}]`).hostname
    .slice(1, -1)
    .split("::")
    .map((part) => part.split(":").filter(Boolean));
  const zeros = Array.from({ length: 8 - head.length - tail.length }, () => "0");
  return [...head, ...zeros, ...tail].slice(0, 4).join(":");
}
