import type { Command } from "commander";
import type { CordonJson } from "../../collector/actions/cordon-routes.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printTable } from "../output.ts";

export function define(command: Command): void {
  withExamples(command, { "Who has taken which nodes out of service": "wakeherd cordons" });
  withCollector(command).action(async (options: ClientOptions) => {
    const cordons = await callCollector<CordonJson[]>(options, "/cordons");
    if (options.json) return printJson(cordons);
    printTable(
      cordons,
      {
        NODE: ({ node }) => node,
        ACTION: ({ action }) => action,
        BY: ({ by }) => by,
        UNTIL: ({ resumes }) => (resumes ? "its alert resolves" : "uncordon"),
        REASON: ({ reason }) => reason || null,
        "WAITS FOR": ({ waitsFor }) => waitsFor,
      },
      "No node is cordoned.",
    );
  });
}
