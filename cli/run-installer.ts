import { spawnSync } from "node:child_process";
import { Argument } from "commander";
import { installPath } from "../shared/install.ts";
import { printJson } from "./output.ts";

export const daemonArgument = (): Argument => new Argument("<daemon>").choices(["agent", "collector"]);

/** The set-up is a shell script, since the Debian packages run it too, and so do hosts that have no Node yet. */
export function runInstaller(script: string, args: readonly string[], json: object | undefined): void {
  const { status, error } = spawnSync("/bin/sh", [installPath(`systemd/${script}`), ...args], {
    stdio: ["inherit", json ? 2 : "inherit", "inherit"],
    env: { ...process.env, WAKEHERD_NODE: process.execPath },
  });
  if (error) throw error;
  if (status !== 0) process.exitCode = 1;
  else if (json) printJson(json);
}
