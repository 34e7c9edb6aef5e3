import type { Command } from "commander";
import { checkBackup, restore } from "../../collector/backup/restore.ts";
import { dataOption } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine } from "../output.ts";

interface RestoreOptions {
  data: string;
  force?: boolean;
  check?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  withExamples(command, {
    "Restore on a new host, before its collector starts": "wakeherd restore /srv/backups/wakeherd.backup",
    "Go back to a backup, with the collector stopped": "wakeherd restore /srv/backups/wakeherd.backup --force",
    "Only check that a backup is whole": "wakeherd restore /srv/backups/wakeherd.backup --check",
  })
    .argument("<file>", "from `wakeherd backup`")
    .addOption(dataOption("the data folder to fill"))
    .option("--force", "move what the folder holds into a subfolder")
    .option("--check", "check the file, and change nothing")
    .option("--json", "print JSON")
    .action(async (file: string, options: RestoreOptions) => {
      if (options.check) {
        const found = await checkBackup(file);
        if (options.json) return printJson(found);
        return printLine(`${file} is whole. It was made on ${found.host} at ${found.madeAt} (nodes: ${found.nodes}).`);
      }
      const done = await restore(file, options.data, options.force ?? false);
      if (options.json) return printJson(done);
      printLine(`Restored ${done.data} as it was at ${done.madeAt} (nodes: ${done.nodes}).`);
      if (done.replaced) printLine(`What it held is in ${done.replaced}; delete that when all is well.`);
      printLine("Start the collector. Revoke again any node, user or token that you have revoked since that time.");
      printLine("All actions are paused until `wakeherd resume`.");
    });
}
