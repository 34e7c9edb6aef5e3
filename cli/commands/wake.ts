import type { Command } from "commander";
import { defineAction, type AskOptions } from "../actions/ask.ts";
import { durationText } from "../arguments.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, {
    "On, and left on for three hours": "wakeherd wake 'lab[01-30]' --for 3h",
    "Whatever is off in a room": "wakeherd wake --label room=B12 --state off",
  });
  command.option("--for <duration>", "keep automatic shutdowns away for this long; 0s ends a hold", durationText);
  defineAction<AskOptions & { for?: string }>(command, {
    action: (_, options) => ({ type: "wake", for: options.for }),
  });
}
