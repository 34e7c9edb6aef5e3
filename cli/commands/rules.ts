import { existsSync } from "node:fs";
import type { Command } from "commander";
import type { RulesJson } from "../../collector/alerts/routes.ts";
import type { ExplanationJson } from "../../collector/alerts/rule-json.ts";
import { faultText, JsonFile } from "../../shared/config/json-file.ts";
import { readCsv } from "../../shared/csv.ts";
import { formatDuration, parseDuration } from "../../shared/duration.ts";
import { transitionJson, type TransitionJson } from "../../shared/rules/replay.ts";
import { argument } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine, printRemark, printTable } from "../output.ts";
import { checkRules } from "../rules/check.ts";
import { defineEditing } from "../rules/editing.ts";
import { loadRules, ruleFilesAt } from "../rules/load.ts";
import { printExplanation, printTransitions } from "../rules/print.ts";
import { replayCsv } from "../rules/replay-csv.ts";
import { testRules } from "../rules/test.ts";

interface ReplayOptions extends ClientOptions {
  since?: number;
  until?: number;
  nodes?: string;
}

async function overCsv(path: string, csv: string): Promise<TransitionJson[]> {
  const { transitions, lacking } = await replayCsv(loadRules([path]), readCsv(csv));
  if (lacking.length > 0) printRemark(`The table has no column for ${lacking.join(", ")}.`);
  return transitions.map((transition) => transitionJson(transition, undefined));
}

function overHistory(rules: string, options: ReplayOptions): Promise<TransitionJson[]> {
  const [since, until] = [options.since, options.until].map((ms) => (ms === undefined ? ms : `${ms}ms`));
  const range = { since, until, nodes: options.nodes };
  if (!existsSync(rules) && !/\.jsonc?$/i.test(rules)) {
    return callCollector(options, "/rules/replay", { body: { ...range, rule: rules } });
  }
  // Checked here first, so that faults are placed in the files as they are written.
  loadRules([rules]);
  const files = ruleFilesAt([rules]).map(({ file, stem }) => ({
    name: stem,
    text: JSON.stringify(JsonFile.read(file).value),
  }));
  return callCollector(options, "/rules/replay", { body: { ...range, files } });
}

async function list(options: ClientOptions): Promise<void> {
  const loaded = await callCollector<RulesJson>(options, "/rules");
  if (options.json) return printJson(loaded);
  printTable(
    loaded.rules,
    {
      RULE: ({ name }) => name,
      LEVEL: ({ level, local }) => (local ? `${level}, local` : level),
      FOR: ({ forMs }) => formatDuration(forMs),
      NODES: ({ nodes }) => nodes,
      FIRING: ({ firing }) => firing,
      FILE: ({ file }) => file,
    },
    "No rule is loaded.",
  );
  for (const { name, unmatched } of loaded.rules) {
    if (unmatched.length > 0) printLine(`None of the nodes of ${name} has ${unmatched.join(" or ")}.`);
  }
  for (const fault of loaded.faults) printLine(faultText(fault));
}

const EXAMPLES: Record<string, Record<string, string>> = {
  list: { "The rules in force": "wakeherd rules list" },
  files: { "The files, and which are shipped": "wakeherd rules files" },
  show: { "Take a copy": "wakeherd rules show cpu.json > cpu.json" },
  edit: { "Change a file, or begin a new one": "EDITOR=nano wakeherd rules edit web/nginx.json" },
  save: {
    "Add a file": "wakeherd rules save nginx.json ./nginx.json",
    "Replace the version that `rules show` named": "wakeherd rules save cpu.json ./cpu.json --replace 5f1d0c2ab39e7c44",
  },
  delete: { "Remove a file's rules": "wakeherd rules delete web/nginx.json" },
  level: {
    "Propose its action": "wakeherd rules level nginx-down advise",
    "See what it would do now": "wakeherd rules level nginx-down act",
    "Let it act": "wakeherd rules level nginx-down act --act",
  },
  check: { "Before copying a folder into place": "wakeherd rules check ./rules" },
  test: { "Run every test in a folder": "wakeherd rules test ./rules" },
  replay: {
    "A loaded rule over last week": "wakeherd rules replay cpu-busy --since 7d --nodes 'lab[01-30]'",
    "A file over a table of readings": "wakeherd rules replay cpu.json week.csv",
  },
  explain: { "Why it is quiet": "wakeherd rules explain disk-full web1" },
};

export function define(command: Command): void {
  withCollector(command.command("list").description("list the rules in force, and files with faults")).action(list);
  defineEditing(command);

  command
    .command("check")
    .description("report the faults in rule files and their tests")
    .argument("<paths...>", "files or folders")
    .option("--json", "print JSON")
    .action((paths: string[], options: { json?: boolean }) => checkRules(paths, options.json === true));

  command
    .command("test")
    .description("run rule tests: facts over time, with the alerts and actions that they should cause")
    .argument("<paths...>", "NAME.test.json files, the rule files beside them, or folders")
    .option("--json", "print JSON")
    .action((paths: string[], options: { json?: boolean }) => testRules(paths, options.json === true));

  withCollector(command.command("replay").description("show what rules would have done, over a CSV or stored history"))
    .argument("<rules>", "a rule file or folder; over history, also the name of a loaded rule")
    .argument("[csv]", "a time column, then columns named by fact (default: the collector's history)")
    .option("--since <duration>", "start this long ago (default: 1d)", argument(parseDuration))
    .option("--until <duration>", "end this long ago (default: now)", argument(parseDuration))
    .option("--nodes <nodes>", "names or a host range (default: all)")
    .action(async (rules: string, csv: string | undefined, options: ReplayOptions, replay: Command) => {
      if (csv !== undefined && (options.since ?? options.until ?? options.nodes) !== undefined) {
        replay.error("error: --since, --until and --nodes choose from stored history, and cannot go with a CSV");
      }
      const transitions = await (csv === undefined ? overHistory(rules, options) : overCsv(rules, csv));
      (options.json ? printJson : printTransitions)(transitions);
    });

  withCollector(command.command("explain").description("show why a rule is or is not firing on nodes now"))
    .argument("<rule>", "the rule's name")
    .argument("<nodes>", "names or a host range")
    .action(async (rule: string, node: string, options: ClientOptions) => {
      const explanations = await callCollector<ExplanationJson[]>(options, "/rules/explain", { query: { rule, node } });
      if (options.json) return printJson(explanations);
      explanations.forEach(printExplanation);
    });

  for (const each of command.commands) withExamples(each, EXAMPLES[each.name()]!);
}
