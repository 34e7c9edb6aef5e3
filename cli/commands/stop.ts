import type { Command } from "commander";
import { defineServiceAction } from "../actions/ask.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, { "On a range of nodes": "wakeherd stop 'web[1-2]' nginx" });
  defineServiceAction(command, "stop");
}
