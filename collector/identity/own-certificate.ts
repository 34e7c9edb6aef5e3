import { X509Certificate } from "node:crypto";
import type { Server } from "node:https";
import type { Log } from "../../shared/log.ts";
import { showCredentials } from "../../shared/net/link-server.ts";
import { expiryOf } from "../../shared/net/peer.ts";
import { messageOf } from "../../shared/refusal.ts";
import { iso } from "../../shared/time-text.ts";
import { COLLECTOR } from "../../shared/wire/protocol.ts";
import type { Authority } from "./authority.ts";
import { eachHour, isDue } from "./lifetime.ts";

/** Gives the agents' port a new certificate whenever `first`, or a later one, is due. Open links stay. */
export function keepCertified(server: Server, first: string, authority: Authority, log: Log): void {
  let expires = expiryOf(new X509Certificate(first));
  const timer = eachHour(() => {
    if (!isDue(COLLECTOR, expires, Date.now())) return;
    try {
      const credentials = authority.collectorCredentials();
      showCredentials(server, credentials);
      expires = expiryOf(new X509Certificate(credentials.cert));
      log.info(`renewed the collector's certificate, until ${iso(expires)}`);
    } catch (error) {
      log.error(`cannot renew the collector's certificate: ${messageOf(error)}`);
    }
  });
  server.once("close", () => clearInterval(timer));
}
