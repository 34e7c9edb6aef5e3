import { createHash, randomUUID } from "node:crypto";
import { userInfo } from "node:os";
import type { Program } from "../services/config.ts";
import { systemdTool } from "../services/systemd-tool.ts";

/** Gives the command line that runs a program. Without `timeoutMs`, what the program starts is meant to stay. */
export type Launcher = (name: string, program: Program, timeoutMs?: number) => string[];

/** For an agent that was started by hand. */
export const asSelf: Launcher = (_name, { argv, user }) => {
  if (user === undefined || user === userInfo().username) return argv;
  throw new Error(`only the root effector can run a command as ${user}`);
};

/** The hash tells apart names such as `a-b` and `a.b`, and a service from a named command. */
function unitPrefix(name: string, stays: boolean): string {
  const hash = createHash("sha256").update(`${stays} ${name}`).digest("hex").slice(0, 6);
  return `wakeherd-run-${name.replaceAll(/\W/g, "_")}-${hash}`;
}

/** Kills the commands that were to start a service in units of their own, and still run. */
export async function killStartUnits(name: string): Promise<void> {
  await systemdTool("systemctl", ["kill", "--signal=KILL", "--", `${unitPrefix(name, true)}-*`]);
}

/** A word for `systemd-run`, which would put a variable's value in place of $NAME. */
export const unexpanded = (word: string): string => word.replaceAll("$", () => "$$");

/** In a unit of its own, a program has none of the effector's sandbox and outlives both it and the agent. */
export const inOwnUnit: Launcher = (name, { argv: [file = "", ...args], folder, user }, timeoutMs) => [
  "systemd-run",
  `--unit=${unitPrefix(name, timeoutMs === undefined)}-${randomUUID().slice(0, 8)}`,
  `--description=${name}, started by Wakeherd`,
  `--property=WorkingDirectory=${folder}`,
  `--uid=${user ?? "root"}`,
  "--quiet",
  "--wait",
  "--collect",
  ...(timeoutMs === undefined
    ? ["--property=KillMode=process"]
    : ["--pipe", `--property=RuntimeMaxSec=${timeoutMs}ms`, "--property=KillSignal=SIGKILL"]),
  "--",
  file,
  ...args.map(unexpanded),
];
