import type { Command } from "commander";
import { ruleFacts } from "../../shared/rules/facts.ts";
import { withExamples } from "../examples.ts";
import { printJson, printTable } from "../output.ts";

export function define(command: Command): void {
  withExamples(command, { "What is known of disks": "wakeherd facts disk" });
  command
    .argument("[text]", "list only the facts whose name or description has this text")
    .option("--json", "print JSON")
    .action((text: string | undefined, options: { json?: boolean }) => {
      const facts = [...ruleFacts.values()]
        .filter(({ name, description }) => `${name} ${description}`.toLowerCase().includes(text?.toLowerCase() ?? ""))
        .map(({ name, type, unit, param = null, values = null, description }) => {
          return { name, type, unit, param, values, description };
        });
      if (options.json) return printJson(facts);
      printTable(
        facts,
        {
          FACT: (fact) => fact.name,
          UNIT: (fact) => fact.unit || fact.type,
          PARAM: (fact) => fact.param,
          MEANING: (fact) => (fact.values ? `${fact.description}: ${fact.values.join(", ")}` : fact.description),
        },
        `No fact mentions "${text}".`,
      );
    });
}
