import type { Command } from "commander";
import type { GateJson } from "../../collector/actions/gate-routes.ts";
import { printGate } from "../actions/print-gate.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, { "Why nothing is being done": "wakeherd gate" });
  withCollector(command).action(async (options: ClientOptions) => {
    printGate(await callCollector<GateJson>(options, "/gate"), options);
  });
}
