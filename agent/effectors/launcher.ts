import { randomUUID } from "node:crypto";
import { userInfo } from "node:os";
import type { Program } from "../services/config.ts";

/** Gives the command line that runs a program. Without `timeoutMs`, what the program starts is meant to stay. */
export type Launcher = (name: string, program: Program, timeoutMs?: number) => string[];

/** For an agent that was started by hand. */
export const asSelf: Launcher = (_name, { argv, user }) => {
  if (user === undefined || user === userInfo().username) return argv;
  throw new Error(`only the root effector can run a command as ${user}`);
};

/** In a unit of its own, a program has none of the effector's sandbox and outlives both it and the agent. */
export const inOwnUnit: Launcher = (name, { argv: [file = "", ...args], folder, user }, timeoutMs) => [
  "systemd-run",
  `--unit=wakeherd-run-${name.replaceAll(/\W/g, "_")}-${randomUUID().slice(0, 8)}`,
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
  // systemd would put a variable's value in place of $NAME.
  ...args.map((word) => word.replaceAll("$", () => "$$")),
];
