import type { Command } from "commander";
import type { PushedJson } from "../../collector/pushed/routes.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printRemark, printTable } from "../output.ts";

function print({ file, faults, nodes }: PushedJson, onlyOpen: boolean): void {
  printTable(
    nodes.flatMap(({ node, items }) => items.map((item) => ({ node, ...item }))),
    {
      NODE: ({ node }) => node,
      KIND: ({ kind }) => kind,
      NAME: ({ name }) => name,
      STATE: ({ state }) => state,
      REASON: ({ reason }) => reason,
    },
    onlyOpen ? "Nothing is refused or waiting." : `Nothing is pushed to these nodes. It would stand in ${file}.`,
  );
  if (faults.length === 0) return;
  ["The file has faults, so its last good version stays in force:", ...faults].forEach(printRemark);
}

export function define(command: Command): void {
  withExamples(withCollector(command), {
    "See what each node made of push.jsonc": "wakeherd pushed",
    "List only what some nodes refused, or have yet to get": "wakeherd pushed 'lab[01-30]' --open",
  })
    .argument("[nodes]", "a name or a host range; default: all")
    .option("--open", "leave out what is applied")
    .action(async (node: string | undefined, options: ClientOptions & { open?: true }) => {
      const answer = await callCollector<PushedJson>(options, "/pushed", { query: { node } });
      if (options.open) {
        for (const each of answer.nodes) each.items = each.items.filter(({ state }) => state !== "applied");
        answer.nodes = answer.nodes.filter(({ items }) => items.length > 0);
      }
      if (options.json) printJson(answer);
      else print(answer, options.open ?? false);
      if (answer.faults.length > 0) process.exitCode = 1;
    });
}
