import type { Command } from "commander";
import { defineAction } from "../actions/ask.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, { "Lift its cordons and drains, also those of rules": "wakeherd uncordon web2" });
  defineAction(command, { force: "pass a pause", action: () => ({ type: "uncordon" }) });
}
