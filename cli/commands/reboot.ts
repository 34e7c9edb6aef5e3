import type { Command } from "commander";
import { defineAction } from "../actions/ask.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, {
    "See what the gate would say": "wakeherd reboot --label role=web --dry-run",
    "A few at a time, as the budgets allow": "wakeherd reboot 'web[1-8]' --within 3h",
  });
  defineAction(command, { drains: true, action: () => ({ type: "reboot" }) });
}
