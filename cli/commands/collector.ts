import { once } from "node:events";
import { Option, type Command } from "commander";
import { checkCollectorConfig } from "../../collector/check-config.ts";
import { startCollector, type CollectorOptions } from "../../collector/collector.ts";
import { keepHeapRoom } from "../../collector/heap-room.ts";
import { checkedAddress } from "../../shared/net/interfaces.ts";
import { argument } from "../arguments.ts";
import { checkConfig, withCheck } from "../check-config.ts";
import { runDaemon } from "../daemon.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine } from "../output.ts";

const UNIT_CONFIG = "/etc/wakeherd/collector.jsonc";

export function define(command: Command): void {
  withExamples(command, {
    "With the shipped rules and the default settings": "wakeherd collector --data /var/lib/wakeherd-collector",
    "With your own": "wakeherd collector --data data --config collector.jsonc --rules rules",
    "Before a restart": "wakeherd collector --check --config collector.jsonc",
  });
  withCheck(command, UNIT_CONFIG)
    .requiredOption("--data <dir>", "where the collector keeps its CA, roster and history")
    .option("--address <ip>", "listen for agents only here, and name it in join tokens", argument(checkedAddress))
    .addOption(
      new Option("--config <file>", "the view, notifications, the gate and node settings").env("WAKEHERD_CONFIG"),
    )
    .addOption(new Option("--rules <dir>", "rule files, in place of the shipped ones").env("WAKEHERD_RULES"))
    .option("--json", "print the one-time link as JSON, once it runs")
    .action((options: CollectorOptions & { json?: boolean; check?: boolean }) => {
      if (options.check) return checkConfig(options.config ?? UNIT_CONFIG, checkCollectorConfig, options.json);
      return runDaemon(async (log, signal, ready) => {
        keepHeapRoom();
        const collector = await startCollector(options, log);
        const link = collector.loginLink();
        if (options.json) printJson({ pid: process.pid, url: link ?? null });
        else if (link)
          printLine(`Open the live view ${link.includes("#") ? "with this one-time link:" : "at"} ${link}`);
        ready();
        if (!signal.aborted) await once(signal, "abort");
        await collector.close();
      });
    });
}
