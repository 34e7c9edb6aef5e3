import { spawn } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { text } from "node:stream/consumers";
import { Refusal } from "../../shared/refusal.ts";

export interface Host {
  name: string;
  /** What SSH and mpirun call it. */
  target: string;
  address: string;
}

export const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** A shell command that runs `script` on the host, by the way that mpirun takes: directly on this one, or else by SSH. */
export function on({ target, address }: Host, script: string): string {
  const command = `sh -c ${quote(script)}`;
  const own = Object.values(networkInterfaces()).flatMap((entries = []) => entries.map((entry) => entry.address));
  if (own.includes(address)) return command;
  const ssh = process.env.OMPI_MCA_plm_rsh_agent ?? "ssh -o BatchMode=yes -o ConnectTimeout=20";
  return `${ssh} ${quote(target)} ${quote(command)}`;
}

/** Runs a script here and gives its output. It is in a session of its own, so that Ctrl-C comes only through `stop`. */
export async function shell(script: string, stop?: AbortSignal): Promise<string> {
  stop?.throwIfAborted();
  const child = spawn("bash", ["-o", "pipefail", "-c", script], { stdio: ["ignore", "pipe", "pipe"], detached: true });
  const end = (): void => {
    if ((child.exitCode ?? child.signalCode) === null) process.kill(-child.pid!);
  };
  stop?.addEventListener("abort", end);
  const [output, faults] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  stop?.removeEventListener("abort", end);
  stop?.throwIfAborted();
  if (child.exitCode === 0) return output;
  throw new Refusal((faults.trim() || output.trim()).split("\n").slice(-10).join("\n") || `status ${child.exitCode}`);
}

export interface LastWill {
  /** Has the script run now, and waits for it. */
  carryOut(): Promise<unknown>;
  revoke(): void;
}

/** Starts a process that runs the script when this one ends, even by `kill -9`. */
export function atExit(script: string): LastWill {
  const child = spawn("sh", [], { stdio: ["pipe", "ignore", "ignore"], detached: true });
  const ended = once(child, "close");
  // The shell runs the group only once it has read all of it, which a line without its end cannot be.
  child.stdin.on("error", () => {}).write(`{\n${script}\n} </dev/null`);
  return {
    carryOut() {
      child.stdin.end();
      return ended;
    },
    revoke: () => void child.kill("SIGKILL"),
  };
}
