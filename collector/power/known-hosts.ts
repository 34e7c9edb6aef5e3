import { createHmac } from "node:crypto";
import { readBounded } from "../../shared/read-bounded.ts";
import { Refusal } from "../../shared/refusal.ts";
import { whyUnreadable } from "../../shared/unreadable.ts";

/** Three keys for each of 10,000 hosts take 10 MB. */
const MOST_BYTES = 64 * 1024 * 1024;

/** Keys are in base64. */
export interface Trust {
  keys: string[];
  revoked: string[];
}

function matchesGlob(glob: string, name: string): boolean {
  if (!/[*?]/.test(glob)) return glob === name;
  const source = glob
    .replaceAll(/[^\w*?]/g, "\\$&")
    .replaceAll(/\*+/g, ".*")
    .replaceAll("?", ".");
  return new RegExp(`^${source}$`).test(name);
}

function matchesHosts(hosts: string, name: string): boolean {
  const [, salt, hash] = /^\|1\|(.+)\|(.+)$/.exec(hosts) ?? [];
  if (salt) return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
  const patterns = hosts.toLowerCase().split(",");
  const isExcluded = patterns.some((pattern) => pattern.startsWith("!") && matchesGlob(pattern.slice(1), name));
  return !isExcluded && patterns.some((pattern) => matchesGlob(pattern, name));
}

/** What a known_hosts file, as sshd(8) describes it, says of a host that goes by any of these names. */
export function trustIn(text: string, hostNames: readonly string[], port: number): Trust {
  const names = hostNames.map((name) => (port === 22 ? name : `[${name}]:${port}`).toLowerCase());
  const trust: Trust = { keys: [], revoked: [] };
  for (const line of text.split(/[\r\n]+/)) {
    const fields = line.trim().split(/\s+/);
    const marker = fields[0]!.startsWith("@") ? fields.shift() : undefined;
    const [hosts = "", , key] = fields;
    if (!key || hosts.startsWith("#") || !names.some((name) => matchesHosts(hosts, name))) continue;
    // ssh2 cannot check certificates, so an authority's key vouches for nobody.
    if (marker === undefined) trust.keys.push(key);
    else if (marker === "@revoked") trust.revoked.push(key);
  }
  return trust;
}

export function readKnownHosts(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readBounded(path, MOST_BYTES));
  } catch (error) {
    if (error instanceof Refusal) throw new Refusal(`power.ssh.knownHosts: ${path}: ${error.message}`);
    throw new Refusal(`power.ssh.knownHosts: ${path} ${whyUnreadable(error)}`);
  }
}
