import { Option, type Command } from "commander";
import { runAgent, type AgentOptions } from "../../agent/agent.ts";
import { readConfigApart } from "../../agent/config-apart.ts";
import { UNIT_CONFIG } from "../../shared/install.ts";
import { checkedAddress } from "../../shared/net/interfaces.ts";
import { readSmallText } from "../../shared/read-bounded.ts";
import { checkedDomainName, checkedNodeName } from "../../shared/wire/description.ts";
import { argument } from "../arguments.ts";
import { checkConfig, withCheck } from "../check-config.ts";
import { runDaemon } from "../daemon.ts";
import { withExamples } from "../examples.ts";

type Options = Omit<AgentOptions, "token"> & { join?: string; joinFile?: string; json?: boolean; check?: boolean };

export function define(command: Command): void {
  withExamples(command, {
    "Join a fleet": "wakeherd agent --data /var/lib/wakeherd --join-file token",
    "Every later start": "wakeherd agent --data /var/lib/wakeherd --config agent.jsonc",
    "Before a restart": "wakeherd agent --check --config agent.jsonc",
  });
  withCheck(command, UNIT_CONFIG)
    .requiredOption("--data <dir>", "where the agent keeps its identity and spool")
    .addOption(new Option("--join <token>", "a join token, needed only the first time").env("WAKEHERD_JOIN"))
    .option("--join-file <file>", "a file that holds the join token")
    .option("--address <ip>", "use only this address and its interface", argument(checkedAddress))
    .option("--name <name>", "the node's name (default: the host's)", argument(checkedNodeName))
    .option("--domain <name>", "the node's domain (default: its subnet)", argument(checkedDomainName))
    .addOption(new Option("--config <file>", "labels, probes, services and checks").env("WAKEHERD_CONFIG"))
    .option("--procfs <dir>", "where the probes read /proc", "/proc")
    .option("--sysfs <dir>", "where the probes read /sys", "/sys")
    .option("--json", "print its process id as JSON, once it runs")
    .action(({ join, joinFile, json, check, ...options }: Options) => {
      if (check) return checkConfig(options.config ?? UNIT_CONFIG, readConfigApart, json);
      // Restart commands and checks inherit the environment.
      delete process.env.WAKEHERD_JOIN;
      const token = (): string | undefined => (joinFile ? readSmallText(joinFile) : join);
      return runDaemon((log, signal, ready) =>
        runAgent({ ...options, token }, log, signal, () => {
          if (json) process.stdout.write(`${JSON.stringify({ pid: process.pid })}\n`);
          ready();
        }),
      );
    });
}
