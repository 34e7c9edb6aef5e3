import type { Command } from "commander";
import type { NodeDetailJson, NodeJson } from "../../collector/fleet/node-json.ts";
import { callCollector, hostRanges, withCollector, type ClientOptions } from "../client.ts";
import { labelsText, printNodes } from "../node-table.ts";
import { printJson, printLine } from "../output.ts";

const SIMPLE_CHANGES = {
  approve: "let copies and later claimants of a name have actions",
  reclaim: "give a node's name and history to the reinstalled machine that claims it",
  revoke: "shut nodes out for good, and keep their history",
  remove: "shut nodes out for good, and delete them with their history",
};

async function change(options: ClientOptions, what: string, body: object): Promise<void> {
  printNodes(await callCollector<NodeJson[]>(options, `/nodes/${what}`, { body }), options);
}

function printDetail(node: NodeDetailJson): void {
  const { inventory, offer } = node;
  const lines = [
    [
      "name",
      `${node.name} (id ${node.id})${node.approved ? "" : ", not approved"}${node.protected ? ", protected" : ""}`,
    ],
    ["state", `${node.state} since ${node.stateSince}${node.stateReason && `: ${node.stateReason}`}`],
    ["domain", `${node.domain} (${node.role})`],
    ["labels", labelsText(node)],
    ["addresses", node.addresses.join(", ")],
    ["system", inventory && `${inventory.os.distribution} ${inventory.os.release}, kernel ${inventory.os.kernel}`],
    ["processor", inventory && `${inventory.cpu.model}, ${inventory.cpu.cores} cores`],
    ["memory", inventory && `${(inventory.memoryBytes / 2 ** 30).toFixed(1)} GiB`],
    ["services", offer.services.map(({ name }) => name).join(", ")],
    ["commands", offer.commands.map(({ name }) => name).join(", ")],
    ...node.health.map(({ probe, status, detail }) => ["probe", `${probe}: ${status}${detail && ` (${detail})`}`]),
  ];
  for (const [label = "", value] of lines) if (value) printLine(`${label.padEnd(10)} ${value}`);
}

export function define(command: Command): void {
  withCollector(command.command("show"))
    .description("show a node's state, inventory and probe health")
    .argument("<node>")
    .action(async (name: string, options: ClientOptions) => {
      const node = await callCollector<NodeDetailJson>(options, `/nodes/${encodeURIComponent(name)}`);
      if (options.json) printJson(node);
      else printDetail(node);
    });

  withCollector(command.command("rename"))
    .description("give a node another name; its history follows")
    .argument("<node>")
    .argument("<name>")
    .action((nodes: string, name: string, options: ClientOptions) => change(options, "rename", { nodes, name }));

  const label = withCollector(command.command("label"))
    .description("set or remove labels, which win over the nodes' own")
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

  for (const [what, description] of Object.entries(SIMPLE_CHANGES)) {
    withCollector(command.command(what))
      .description(description)
      .argument("<nodes>", "names or a host range", hostRanges)
      .action((nodes: string, options: ClientOptions) => change(options, what, { nodes }));
  }
}
