import type { Command } from "commander";
import { defineServiceAction } from "../actions/ask.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, { "Wherever it has failed": "wakeherd start --search service.state:nginx=failed nginx" });
  defineServiceAction(command, "start");
}
