import { spawn, type SpawnOptions } from "node:child_process";
import { createInterface } from "node:readline";
import { codeOf, Refusal } from "../../shared/refusal.ts";

export interface SshSettings {
  user?: string;
  /** As for `ssh -o`. */
  sshOption?: string[];
}

export interface SshResult {
  /** 255 is ssh's own failure. */
  status: number | null;
  /** The last lines of standard error. */
  faults: string[];
  /** Of standard output, where a login shell such as nologin explains itself. */
  lastLine: string;
}

/** For each option the first value counts, so the operator's come before these. */
const DEFAULTS = [
  // Many hosts cannot share one terminal for their questions.
  "BatchMode=yes",
  "ConnectTimeout=15",
  "ServerAliveInterval=15",
  "ServerAliveCountMax=4",
  // A config's forwarded port would clash between hosts, and its terminal would echo the token.
  "ClearAllForwardings=yes",
  "RequestTTY=no",
];
const KEPT_FAULTS = 10;
const LONGEST_LINE = 500;
const MOST_OUTPUT_BYTES = 1024 * 1024;

/**
 * `sudo wakeherd rollout` needs root only to reach the collector, so ssh runs as whoever typed it, with their keys and
 * config. In a root shell from `sudo -i` the set-up is root's.
 */
export function sudoCaller(env: NodeJS.ProcessEnv): Pick<SpawnOptions, "uid" | "gid" | "env"> | undefined {
  const { SUDO_UID, SUDO_GID, SUDO_USER: name, SUDO_COMMAND = "" } = env;
  if (process.getuid?.() !== 0 || !SUDO_UID || !/wakeherd\S* rollout\b/.test(SUDO_COMMAND)) return undefined;
  return { uid: Number(SUDO_UID), gid: Number(SUDO_GID), env: { ...env, USER: name, LOGNAME: name } };
}

/** Has `sh` on the host read the script from its input, where no process list shows it. */
export function runOverSsh(
  host: string,
  script: string,
  { user, sshOption = [] }: SshSettings,
  heard: (line: string) => void,
  signal: AbortSignal,
): Promise<SshResult> {
  const options = [...sshOption, ...DEFAULTS].flatMap((option) => ["-o", option]);
  const words = [...options, ...(user ? ["-l", user] : []), "--", host, "sh"];
  const child = spawn("ssh", words, { ...sudoCaller(process.env), signal });
  const faults: string[] = [];
  let lastLine = "";
  let bytes = 0;
  child.stdin.on("error", () => {}).end(`${script}\n`);
  createInterface(child.stdout).on("line", (line) => heard((lastLine = line.slice(0, LONGEST_LINE))));
  createInterface(child.stderr).on("line", (line) => {
    if (line.trim() && faults.push(line.trim().slice(0, LONGEST_LINE)) > KEPT_FAULTS) faults.shift();
  });
  // A jump host's process, or a shared connection, can hold the pipes open after ssh is gone.
  const abandon = (): void => {
    child.kill();
    child.stdout.destroy();
    child.stderr.destroy();
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk: Buffer) => {
      if ((bytes += chunk.length) <= MOST_OUTPUT_BYTES) return;
      faults.push("it printed over 1 MiB");
      abandon();
    });
  }
  return new Promise((resolve, reject) => {
    child.on("close", (status) => resolve({ status, faults, lastLine }));
    child.on("error", (error) => {
      abandon();
      reject(codeOf(error) === "ENOENT" ? new Refusal("there is no ssh here; install the OpenSSH client") : error);
    });
  });
}
