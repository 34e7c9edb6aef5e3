import type { Command } from "commander";
import { defineAction, type AskOptions } from "../actions/ask.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, {
    "A range, without being asked first": "wakeherd shutdown 'lab[01-30]' --yes",
    "The idle nodes of a domain": "wakeherd shutdown --domain lab --search 'cpu<5'",
  });
  defineAction<AskOptions & { suspend?: boolean }>(command, {
    force: "pass a pause, the budgets and the jobs of a node that is down, and shut down even what nothing could wake",
    drains: true,
    action: (_, { suspend }) => ({ type: "shutdown", suspend }),
  })
    .option("--suspend", "put the nodes to sleep instead of powering them off")
    .option("--no-suspend", "power them off, though the config says to suspend");
}
