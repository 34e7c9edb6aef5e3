import { Refusal } from "../../shared/refusal.ts";
import { quote } from "../run/shell.ts";
import type { SshResult } from "./ssh.ts";

/** The last line of systemd/join.sh. */
export const JOINED = /^This machine is in the fleet, as node (\d+)\.$/;

/** From systemd/install.sh. The host counts as up, but its operator must not take it for upgraded. */
export const NOT_UPGRADED = /belongs to the Debian package/;

/** What ssh or sudo says, and what to do about it. */
const REMEDIES: [RegExp, string][] = [
  [
    /HOST IDENTIFICATION HAS CHANGED|Host key for .* has changed/,
    "its host key has changed; if it was reinstalled, run `ssh-keygen -R HOST`",
  ],
  [
    /Host key verification failed/,
    "its host key is not known; add it to known_hosts, or give -o StrictHostKeyChecking=accept-new",
  ],
  [
    /Permission denied \(/,
    "it refused the login; check --user and your key (under sudo, add --preserve-env=SSH_AUTH_SOCK)",
  ],
  [/sudo: .*incorrect password/, "sudo refused the password"],
  [/sudo: a (password|terminal) is required/, "sudo wants a password there; give --ask-sudo-password, or --user root"],
];

/** Only the public key goes to the hosts, whatever else its file holds. */
export function publicKeyIn(text: string, file: string): string {
  const keys = text.match(/(?<=^\s*)(ssh|ecdsa)-[a-z\d-]+ [A-Za-z\d+/=]+/gm) ?? [];
  if (keys.length === 1) return keys[0]!;
  throw new Refusal(`${file} must hold one public key, such as the .pub file from ssh-keygen`);
}

/** Adds the installer's options for the key that switches a host off. */
export function withPowerKey(command: string, key: string, from?: string): string {
  const options = `--power-key "$key"${from === undefined ? "" : ` --power-from ${quote(from)}`}`;
  return `key=$(mktemp) && trap 'rm "$key"' EXIT && echo ${quote(key)} >"$key" && ${command} -s -- ${options}`;
}

/**
 * The pasted command asks sudo by itself, but over SSH there is no terminal for a password. sudo is first given the
 * password alone, since after a wrong one it would take the next lines for further tries. It gets none where it would
 * not ask, as the shell would then read it.
 */
export function installScript(command: string, sudoPassword?: string): string {
  if (sudoPassword === undefined) return command;
  const withPassword = (input: string, program: string): string =>
    `printf '%s\\n' ${quote(sudoPassword)} ${input} | sudo -k -S -p '' ${program}`;
  return `if [ "$(id -u)" = 0 ] || sudo -k -n sh -c : 2>/dev/null; then ${command}
    else ${withPassword("", "sh -c :")} && ${withPassword(quote(command), "sh")}; fi`;
}

/** Why a host did not join, in one line. */
export function failureOf({ status, faults, lastLine }: SshResult): {
  outcome: "unreachable" | "failed";
  reason: string;
} {
  const outcome = status === 255 ? "unreachable" : "failed";
  const remedy = REMEDIES.find(([symptom]) => faults.some((line) => symptom.test(line)))?.[1];
  // The line before often has the cause, such as curl's error or the agent's last words.
  const said = faults.filter((line) => !line.startsWith("Warning: Permanently added")).slice(status === 255 ? -1 : -2);
  const words = said.map((line) => line.replace(/^(wakeherd|ssh): /, "")).join("; ");
  return {
    outcome,
    reason: remedy ?? (words || `it ended with status ${status}${lastLine && `, after "${lastLine}"`}`),
  };
}
