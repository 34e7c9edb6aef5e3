import { Option, type Command } from "commander";
import type { NodeJson } from "../../collector/fleet/node-json.ts";
import { expandHostRange } from "../../shared/host-range.ts";
import { argument, hostRanges } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { PROCESS_ORDERS, showNode, showProcesses, showReadings } from "../nodes/detail.ts";
import { showForecast } from "../nodes/load-forecast.ts";
import { labelsText, nodeColumns, noteText } from "../nodes/table.ts";
import { printJson, printTable } from "../output.ts";
import { confirm, mayAsk } from "../terminal/confirm.ts";

const SIMPLE_CHANGES = {
  approve: ["let copies and later claimants of a name have actions", "Trust a machine cloned from an image"],
  reclaim: ["give a node's name and history to the reinstalled machine that claims it", "After a reinstallation"],
  revoke: ["shut nodes out for good, and keep their history", "A machine was stolen"],
  remove: ["shut nodes out for good, and delete them with their history", "A machine was scrapped"],
} as const;

const oneNode = argument((text) => {
  const [name, other] = expandHostRange(text);
  if (other !== undefined) throw new Error("name one node");
  return name!;
});

async function change(options: ClientOptions, what: string, body: object): Promise<void> {
  const nodes = await callCollector<NodeJson[]>(options, `/nodes/${what}`, { body });
  if (options.json) return printJson(nodes);
  printTable<NodeJson>(
    nodes,
    { ...nodeColumns, LABELS: labelsText, NOTE: (node) => noteText(node, node.stateReason) },
    "",
  );
}

export function define(command: Command): void {
  const subcommand = (name: string, description: string, examples: Record<string, string>): Command =>
    withExamples(withCollector(command.command(name)).description(description), examples);

  subcommand("show", "show a node's state, alerts, inventory, services and probe health", {
    "All about one node": "wakeherd node show web1",
  })
    .argument("<node>", "its name", oneNode)
    .action(showNode);

  subcommand("readings", "list a node's latest readings", {
    "Its filesystems": "wakeherd node readings web1 filesystem",
  })
    .argument("<node>", "its name", oneNode)
    .argument("[fact]", "only the facts whose name has this text")
    .action(showReadings);

  subcommand("processes", "list a node's busiest and largest processes", {
    "What takes its memory": "wakeherd node processes db1 --sort memory",
  })
    .argument("<node>", "its name", oneNode)
    .addOption(new Option("--sort <by>", "what to put first").choices(Object.keys(PROCESS_ORDERS)).default("cpu"))
    .action(showProcesses);

  subcommand("forecast", "forecast a node's load from its last five minutes", {
    "Its load, and what comes next": "wakeherd node forecast web1",
  })
    .argument("<node>", "its name", oneNode)
    .action(showForecast);

  subcommand("rename", "give a node another name; its history follows", {
    "It has a new job": "wakeherd node rename web3 mail1",
  })
    .argument("<node>")
    .argument("<name>")
    .action((nodes: string, name: string, options: ClientOptions) => change(options, "rename", { nodes, name }));

  const label = subcommand("label", "set or remove labels, which win over the nodes' own", {
    "Set one label, and remove another": "wakeherd node label 'lab[01-30]' room=B12 spare-",
  })
    .argument("<nodes>", "names or a host range", hostRanges)
    .argument("<labels...>", "key=value sets one, and key- removes it")
    .action((nodes: string, labels: string[], options: ClientOptions) => {
      const set: Record<string, string> = {};
      const remove: string[] = [];
      for (const text of labels) {
        const [key = "", ...value] = text.split("=");
        if (value.length > 0) set[key] = value.join("=");
        else if (key.endsWith("-")) remove.push(key.slice(0, -1));
        else label.error(`error: write ${text}=VALUE to set a label, or ${text}- to remove it`);
      }
      return change(options, "label", { nodes, set, remove });
    });

  for (const [what, [description, occasion]] of Object.entries(SIMPLE_CHANGES)) {
    const isFinal = what === "revoke" || what === "remove";
    const each = subcommand(what, description, { [occasion]: `wakeherd node ${what} lab07` })
      .argument("<nodes>", "names or a host range", hostRanges)
      .action(async (nodes: string, options: ClientOptions) => {
        const { length } = expandHostRange(nodes);
        if (isFinal && length > 1 && mayAsk(options))
          await confirm(`This will ${description}. Do it to ${length} nodes?`);
        return change(options, what, { nodes });
      });
    if (isFinal) each.option("-y, --yes", "do not ask first");
  }
}
