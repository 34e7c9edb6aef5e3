import { Option, type Command } from "commander";
import type { SilenceJson } from "../../collector/actions/gate-routes.ts";
import type { RulesJson } from "../../collector/alerts/routes.ts";
import type { Labels } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { silenceLine } from "../actions/print-gate.ts";
import { callCollector, hostRanges, withCollector, type ClientOptions } from "../client.ts";
import { printJson, printLine } from "../output.ts";
import { argument, durationText } from "../program.ts";

interface Options extends ClientOptions {
  domain?: string;
  label?: Labels;
  rule?: string;
  all?: boolean;
  for?: string;
  reason?: string;
  list?: boolean;
  end?: string;
}

const parseLabel = argument((text): Labels => {
  const [, key, value] = /^([^=]+)=(.*)$/.exec(text) ?? [];
  if (key === undefined) throw new Refusal("write a label as key=value");
  return { [key]: value! };
});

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
  withCollector(command)
    .argument("[nodes]", "names or a host range", hostRanges)
    .option("--domain <name>", "only this domain")
    .option("--label <key=value>", "only nodes with this label; can be repeated", (text, before?: Labels) => ({
      ...before,
      ...parseLabel(text),
    }))
    .option("--rule <name>", "only this rule")
    .option("--all", "everything")
    .option("--for <duration>", "how long (default: 1h)", durationText)
    .option("--reason <text>", "why, for the log")
    .addOption(new Option("--list", "list the silences in force").conflicts("end"))
    .option("--end <id>", "end a silence early")
    .action(async (nodes: string | undefined, options: Options) => {
      const { domain, label: labels, rule, all, reason } = options;
      const ways = [nodes ?? domain ?? labels ?? rule, all, options.list, options.end].filter(Boolean);
      if (ways.length !== 1) {
        command.error(
          "error: say what to silence (nodes, --domain, --label, --rule), or give one of --all, --list and --end",
        );
      }
      if (options.list) return list(options);
      if (options.end) return end(options.end, options);
      if (rule !== undefined) await checkRule(rule, options);
      const body = { nodes, domain, labels, rule, all, for: options.for, reason };
      const silence = await callCollector<SilenceJson>(options, "/silences", { body });
      return options.json ? printJson(silence) : printLine(silenceLine(silence));
    });
}
