import { Option, type Command } from "commander";
import type { SilenceJson } from "../../collector/actions/gate-routes.ts";
import type { RulesJson } from "../../collector/alerts/routes.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { silenceLine } from "../actions/print-gate.ts";
import { durationText, hostRanges } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { selectedNames, withSelection, type Selection } from "../nodes/selection.ts";
import { printJson, printLine } from "../output.ts";

interface Options extends ClientOptions, Selection {
  rule?: string;
  all?: boolean;
  for?: string;
  reason?: string;
  list?: boolean;
  end?: string;
}

/** A silence on a misspelt rule would hold nothing back, while its author believed that it did. */
async function checkRule(rule: string, options: Options): Promise<void> {
  if (rule.startsWith("wakeherd.")) return;
  const names = (await callCollector<RulesJson>(options, "/rules")).rules.map(({ name }) => name);
  if (!names.includes(rule)) throw new Refusal(`no rule is named "${rule}"${suggest(rule, names)}`);
}

async function list(options: Options): Promise<void> {
  const silences = await callCollector<SilenceJson[]>(options, "/silences");
  if (options.json) return printJson(silences);
  for (const line of silences.length > 0 ? silences.map(silenceLine) : ["No silence is in force."]) printLine(line);
}

async function end(id: string, options: Options): Promise<void> {
  const silence = await callCollector<SilenceJson>(options, `/silences/${encodeURIComponent(id)}`, {
    method: "DELETE",
  });
  return options.json ? printJson(silence) : printLine(`Silence ${id} has ended.`);
}

export function define(command: Command): void {
  withExamples(command, {
    "During work on some nodes": "wakeherd silence 'db[1-2]' --for 30m --reason upgrade",
    "End it early": "wakeherd silence --end 3",
  });
  withSelection(withCollector(command))
    .argument("[nodes]", "names or a host range", hostRanges)
    .option("--rule <rule>", "only this rule")
    .option("--all", "everything")
    .option("--for <duration>", "how long (default: 1h)", durationText)
    .option("--reason <text>", "why, for the log")
    .addOption(new Option("--list", "list the silences in force").conflicts("end"))
    .option("--end <id>", "end a silence early")
    .action(async (nodes: string | undefined, options: Options) => {
      const { domain, label: labels, rule, all, reason } = options;
      const passing = options.state ?? options.attention ?? options.search;
      const ways = [nodes ?? domain ?? labels ?? passing ?? rule, all, options.list, options.end].filter(Boolean);
      if (ways.length !== 1) {
        command.error(
          "error: say what to silence (nodes, --domain, --label, --search, --rule), or give one of --all, --list and --end",
        );
      }
      if (options.list) return list(options);
      if (options.end) return end(options.end, options);
      if (rule !== undefined) await checkRule(rule, options);
      // A domain or label also covers nodes that get it later. A state or a reading can only pick nodes now.
      const named = passing === undefined ? nodes : await selectedNames(nodes, options);
      const body = { nodes: named, domain, labels, rule, all, for: options.for, reason };
      const silence = await callCollector<SilenceJson>(options, "/silences", { body });
      return options.json ? printJson(silence) : printLine(silenceLine(silence));
    });
}
