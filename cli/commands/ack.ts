import { Option, type Command } from "commander";
import type { AckJson } from "../../collector/notify/ack-routes.ts";
import { hostRanges } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { counted, printJson, printLine, printTable } from "../output.ts";

interface Options extends ClientOptions {
  node?: string;
  key?: string;
  all?: boolean;
  comment?: string;
  undo?: boolean;
  list?: boolean;
}

export function define(command: Command): void {
  withExamples(command, {
    "Somebody is on it": "wakeherd ack disk-full --node db1 --comment 'clearing old logs'",
    "Who has acknowledged what": "wakeherd ack --list",
  });
  withCollector(command)
    .argument("[rule]", "the rule whose fired alerts are meant")
    .option("--node <nodes>", "only the alerts of these nodes (names or a host range)", hostRanges)
    .option("--key <key>", "one alert, such as that of one disk, by its key in `wakeherd alerts --json`")
    .option("--all", "every fired alert")
    .option("--comment <text>", "a note for the others")
    .option("--undo", "take the acknowledgement back, so that reminders resume")
    .addOption(
      new Option("--list", "list the acknowledged alerts").conflicts(["node", "key", "all", "comment", "undo"]),
    )
    .action(async (rule: string | undefined, options: Options) => {
      const { node: nodes, key, all, comment, undo, list } = options;
      if (list && rule) command.error("error: --list takes no rule");
      if (!list && !rule && !nodes && !key && !all)
        command.error("error: name a rule, or give --node, --key, --all or --list");
      const body = list ? undefined : { rule, nodes, key, all, comment };
      const acks = await callCollector<AckJson[]>(options, undo ? "/acks/undo" : "/acks", { body });
      if (options.json) return printJson(acks);
      if (undo) return printLine(`Reminders resume for ${counted(acks.length, "alert")}.`);
      printTable(
        acks,
        {
          RULE: (ack) => ack.rule,
          NODE: (ack) => ack.node,
          BY: (ack) => ack.by,
          TIME: (ack) => ack.time,
          COMMENT: (ack) => ack.comment,
        },
        "No alert is acknowledged.",
      );
    });
}
