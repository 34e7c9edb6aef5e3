import type { Command } from "commander";
import { defineServiceAction } from "../actions/ask.ts";

export function define(command: Command): void {
  defineServiceAction(command, "stop");
}
