import type { Command } from "commander";
import type { AlertJson } from "../../collector/alerts/alert-json.ts";
import { formatDuration } from "../../shared/duration.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { printJson, printTable } from "../output.ts";

export function define(command: Command): void {
  withCollector(command)
    .argument("[nodes]", "names or a host range (default: all)")
    .option("--all", "include the level monitor, which only records")
    .action(async (nodes: string | undefined, options: ClientOptions & { all?: boolean }) => {
      const alerts = await callCollector<AlertJson[]>(options, "/alerts", { query: { nodes, all: options.all } });
      if (options.json) return printJson(alerts);
      printTable(
        alerts,
        {
          RULE: (alert) => alert.rule,
          NODE: (alert) => alert.node,
          LEVEL: (alert) => alert.level,
          STATE: (alert) => alert.state,
          FOR: (alert) => formatDuration(Date.now() - Date.parse(alert.since)),
          MESSAGE: (alert) => alert.message,
        },
        "No alert is open.",
      );
    });
}
