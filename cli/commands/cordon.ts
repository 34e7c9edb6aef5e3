import type { Command } from "commander";
import { defineAction, type AskOptions } from "../actions/ask.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, { "Send it no new work, and leave what it has": "wakeherd cordon web2 --reason 'fan noise'" });
  defineAction<AskOptions & { reason?: string }>(command, {
    action: (_, { reason }) => ({ type: "cordon", reason }),
  }).option("--reason <text>", "why, for `wakeherd cordons` and the workload managers");
}
