import { constants, getPriority, setPriority } from "node:os";
import type { Command } from "commander";
import { backUp } from "../../collector/backup/backup.ts";
import { dataOption } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine } from "../output.ts";

export function define(command: Command): void {
  withExamples(command, {
    "Add a file named by the time to a folder": "wakeherd backup /srv/backups",
    "Keep one file up to date": "wakeherd backup /srv/backups/wakeherd.backup --force",
  })
    .argument("<path>", "the file to write, or a folder to put one in; it holds the fleet's keys")
    .addOption(dataOption("the collector's data folder, on this host"))
    .option("--force", "replace the file if it exists")
    .option("--salvage", "copy all that can still be read of a damaged database")
    .option("--json", "print JSON")
    .action(async (path: string, options: { data: string; force?: boolean; salvage?: boolean; json?: boolean }) => {
      // The collector comes first. Linux derives a process' share of the disk from this too.
      setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
      const made = await backUp(options.data, path, options.force ?? false, options.salvage);
      if (options.json) return printJson(made);
      printLine(`Wrote and checked ${made.file} (${(made.bytes / 1e6).toFixed(1)} MB, nodes: ${made.nodes}).`);
      if (made.lossIn.length > 0) printLine(`It lacks the damaged rows of these tables: ${made.lossIn.join(", ")}.`);
      printLine("Whoever can read it can command the fleet, so keep it private.");
    });
}
