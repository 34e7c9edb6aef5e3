import type { Command } from "commander";
import { defineAction } from "../actions/ask.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, { "A server hangs": "wakeherd power-cycle db1" });
  defineAction(command, {
    force:
      "pass a pause, the budgets and the jobs of a node that is down, and cut the power of a host that still answers",
    drains: true,
    action: () => ({ type: "power-cycle" }),
  });
}
