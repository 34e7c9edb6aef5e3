import type { Command } from "commander";
import { defineAction, type AskOptions } from "../actions/ask.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, {
    "Empty a node for repair, and wait until it is": "wakeherd drain web2 --reason 'disk swap'",
    "Let a rack's jobs run out": "wakeherd drain 'n[01-20]' --no-wait",
  });
  defineAction<AskOptions & { reason?: string }>(command, {
    action: (_, { reason }) => ({ type: "drain", reason }),
  }).option("--reason <text>", "why, for `wakeherd cordons` and the workload managers");
}
