import { hostAndPort } from "../../shared/net/interfaces.ts";
import { formatToken, type JoinToken } from "../../shared/wire/token.ts";

/** It has no version, so that a command outlasts upgrades of the collector. */
export const SCRIPT_PATH = "/join";

/**
 * The line that joins a bare machine, with the variables that systemd/join.sh expects.
 *
 * Both clients stop before they send anything unless the server holds the pinned key, which is the token's fingerprint.
 * That stands in for their check of names and dates. `echo` is built into every shell, so no process has the token as
 * an argument, and the quotes let any shell take the line.
 */
export function joinCommand(token: JoinToken): string {
  const pin = `sha256//${Buffer.from(token.fingerprint, "base64url").toString("base64")}`;
  // The machine's own name is among these, and may hold anything.
  const places = token.hosts.filter((host) => /^[\w.:-]+$/.test(host)).map((host) => hostAndPort(host, token.port));
  const steps = [
    `set -f; t=${formatToken(token)}`,
    'c="curl -fsSkm20 --noproxy *"',
    // Unless it is quiet, wget reports errors in a certificate that it goes on to accept by its key.
    'type curl >/dev/null 2>&1 || c="wget -qO- -t1 -T20 --no-proxy --check-certificate=quiet"',
    `for h in ${places.join(" ")}; do s=$($c --pinnedpubkey ${pin} https://$h${SCRIPT_PATH}) && eval "$s"; done`,
    'echo "wakeherd: curl or wget reached no collector with this key" >&2; exit 1',
  ];
  return `echo '${steps.join("; ")}' | sh`;
}
