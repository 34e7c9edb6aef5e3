import { isIPv4 } from "node:net";

/** A URL's host name without the brackets that it puts around an IPv6 address. */
export function bareHost(url: URL): string {
  return url.hostname.replace(/^\[(.*)\]$/, "$1");
}

/** Whether traffic to this host, as `bareHost` spells it, stays inside the machine. */
export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIPv4(host) && host.startsWith("127."));
}

/** Reads the address of a view. Secrets travel to it, so plain HTTP is for loopback only. */
export function parseViewUrl(text: string): URL {
  const url = URL.parse(text.trim());
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.search || url.hash) {
    throw new Error("must be a URL such as https://monitor.example.org:7411");
  }
  if (url.protocol === "http:" && !isLoopback(bareHost(url))) {
    throw new Error("must start with https://, because plain HTTP would show logins and tokens to the network");
  }
  if (!url.pathname.endsWith("/")) url.pathname += "/";
  return url;
}
