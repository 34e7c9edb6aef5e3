import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { createSecureContext } from "node:tls";
import { expiryOf } from "../../shared/net/peer.ts";
import { readSmall } from "../../shared/read-bounded.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import type { Database } from "../storage/database.ts";
import { listensEverywhere, viewUrl, type ViewConfig } from "./config.ts";
import { bareHost } from "./loopback.ts";

export interface KeyPair {
  key: string;
  cert: string;
}

export type IssueCertificate = (hosts: string[]) => KeyPair;

const RENEW_BEFORE_MS = 30 * 86_400_000;

export function certifies(certificate: X509Certificate, host: string): boolean {
  return (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host)) !== undefined;
}

export function ownPair(certificate: string, key: string): KeyPair {
  try {
    const pair = { cert: readSmall(certificate).toString(), key: readSmall(key).toString() };
    createSecureContext(pair);
    // An empty file passes for "no certificate" above.
    if (!pair.cert || !pair.key) throw new Error("a file is empty");
    return pair;
  } catch (error) {
    throw new Refusal(
      `the view cannot use ${certificate} with ${key} (${messageOf(error)}); ` +
        "it needs a PEM certificate and its key, with no passphrase, that the collector's account can read",
    );
  }
}

function hostsOf(config: ViewConfig): string[] {
  const hosts = [bareHost(new URL(viewUrl(config))), hostname().toLowerCase()];
  if (!listensEverywhere(config)) return [...new Set([...hosts, config.listen.host])];
  const addresses = Object.values(networkInterfaces()).flatMap((card) => card ?? []);
  const reachable = addresses.filter(
    ({ family, scopeid }) => family === "IPv4" || (config.listen.host === "::" && !scopeid),
  );
  return [...new Set([...hosts, "localhost", ...reachable.map(({ address }) => address)])];
}

/** The operator's certificate, or else one from the collector's CA. That is kept, so browsers' exceptions for it last. */
export function viewKeyPair(config: ViewConfig, database: Database, issue: IssueCertificate): KeyPair {
  if (config.certificate && config.key) return ownPair(config.certificate, config.key);
  database.migrate("view certificate", [
    "CREATE TABLE view_certificate (id INTEGER PRIMARY KEY, key TEXT NOT NULL, cert TEXT NOT NULL) STRICT",
  ]);
  const hosts = hostsOf(config);
  const kept = database.get<KeyPair>("SELECT key, cert FROM view_certificate");
  if (kept) {
    const certificate = new X509Certificate(kept.cert);
    // One that has not begun was made while the clock was ahead.
    const lasts =
      Date.parse(certificate.validFrom) <= Date.now() && expiryOf(certificate) - Date.now() > RENEW_BEFORE_MS;
    if (lasts && hosts.every((host) => certifies(certificate, host))) return kept;
  }
  const { key, cert } = issue(hosts);
  database.write(() => database.run("INSERT OR REPLACE INTO view_certificate VALUES (1, ?, ?)", key, cert));
  return { key, cert };
}
