import type { Command } from "commander";
import { withExamples } from "../examples.ts";
import { daemonArgument, runInstaller } from "../run-installer.ts";

export function define(command: Command): void {
  withExamples(command, {
    "Remove the agent; installed again, it is the same node": "sudo wakeherd uninstall agent",
    "Remove the collector and delete the fleet's history and keys": "sudo wakeherd uninstall collector --purge",
  })
    .addArgument(daemonArgument())
    .option("--purge", "delete its config and data too")
    .option("--json", "print JSON")
    .action((daemon: string, { purge = false, json }: { purge?: boolean; json?: boolean }) => {
      runInstaller(
        "uninstall.sh",
        [daemon, ...(purge ? ["--purge"] : [])],
        json ? { daemon, purged: purge } : undefined,
      );
    });
}
