import type { Command } from "commander";
import { withExamples } from "../examples.ts";
import { daemonArgument, runInstaller } from "../run-installer.ts";

interface InstallOptions {
  start: boolean;
  joinFile?: string;
  powerKey?: string;
  powerFrom?: string;
  json?: boolean;
}

export function define(command: Command): void {
  withExamples(command, {
    "Install or upgrade the collector": "sudo wakeherd install collector",
    "Install an agent, which asks for the join token": "sudo wakeherd install agent",
    "The same in a disk image, to join on first boot": "sudo wakeherd install agent --join-file token.txt --no-start",
    "Let the collector switch this node off":
      "sudo wakeherd install agent --power-key power-key.pub --power-from 10.10.0.5",
  })
    .addArgument(daemonArgument())
    .option("--join-file <file>", "read the agent's join token from a file, or from standard input if it is -")
    .option("--power-key <file>", "the collector's public SSH key, which may then power the agent's node off")
    .option("--power-from <address>", "accept that key only from these addresses or subnets")
    .option("--no-start", "enable the unit for the next boot, but start and restart nothing")
    .option("--json", "print JSON")
    .action((daemon: string, { start, joinFile, powerKey, powerFrom, json }: InstallOptions) => {
      const given = Object.entries({ "--join-file": joinFile, "--power-key": powerKey, "--power-from": powerFrom });
      const flags = given.flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
      if (daemon !== "agent" && flags.length > 0) command.error(`error: ${flags[0]} is only for the agent`);
      if (powerFrom !== undefined && powerKey === undefined) command.error("error: --power-from needs --power-key");
      const result = { daemon, unit: `wakeherd-${daemon}.service`, started: start };
      runInstaller("install.sh", [daemon, ...flags, ...(start ? [] : ["--no-start"])], json ? result : undefined);
    });
}
