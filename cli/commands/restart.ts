import type { Command } from "commander";
import { defineServiceAction } from "../actions/ask.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, {
    "On one node": "wakeherd restart web1 nginx",
    "On every node with a label": "wakeherd restart --label role=web nginx",
  });
  defineServiceAction(command, "restart");
}
