import type { Command } from "commander";
import { printable } from "../shared/printable.ts";

/** Adds --check to a daemon's command, which then needs no data folder. */
export function withCheck(command: Command, unitConfig: string): Command {
  return command
    .option("--check", `report the faults in --config (default: ${unitConfig}), and start nothing`)
    .on("option:check", () => command.options.find(({ long }) => long === "--data")!.makeOptionMandatory(false));
}

/** `load` refuses a faulty file, as it does when the daemon starts. */
export async function checkConfig(file: string, load: (file: string) => unknown, json = false): Promise<void> {
  await load(file);
  process.stdout.write(`${json ? JSON.stringify({ config: file }) : printable(`${file} has no faults.`)}\n`);
}
