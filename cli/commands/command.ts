import type { Command } from "commander";
import { defineAction } from "../actions/ask.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, { "Run one on two nodes, and see its output": "wakeherd command db1,db2 flush-cache" });
  defineAction(command, {
    target: ["command", 'its name under "commands" in the agent\'s config'],
    action: (name) => ({ type: "run", command: name }),
  });
}
