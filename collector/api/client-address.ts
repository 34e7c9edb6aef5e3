import type { IncomingMessage } from "node:http";
import { BlockList, isIP, isIPv6 } from "node:net";
import type { ViewConfig } from "./config.ts";
import { isLoopback } from "./loopback.ts";

const familyOf = (address: string): "ipv4" | "ipv6" => (isIPv6(address) ? "ipv6" : "ipv4");

/** Without the port that some proxies add, a zone, or the IPv6 form in which a dual-stack socket gives IPv4. */
function bare(text: string): string {
  const [, bracketed, dotted] = /^(?:\[(.*)\]|([\d.]+))(?::\d+)?$/.exec(text.trim()) ?? [];
  return (bracketed ?? dotted ?? text.trim()).replace(/^::ffff:(?=\d+\.)|%.*/i, "");
}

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
    let address = bare(socket.remoteAddress ?? "");
    while (hops.length > 0 && trusted.check(address, familyOf(address))) {
      const hop = bare(hops.pop()!);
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
