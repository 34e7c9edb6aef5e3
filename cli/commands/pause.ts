import type { Command } from "commander";
import type { GateJson } from "../../collector/actions/gate-routes.ts";
import { printGate } from "../actions/print-gate.ts";
import { durationText } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";

export function define(command: Command): void {
  withExamples(command, { "Hands off during a migration": "wakeherd pause --for 2h --reason 'moving the racks'" });
  withCollector(command)
    .option("--for <duration>", "how long (default: until `wakeherd resume`)", durationText)
    .option("--reason <text>", "why, for the log")
    .action(async (options: ClientOptions & { for?: string; reason?: string }) => {
      const body = { for: options.for, reason: options.reason };
      printGate(await callCollector<GateJson>(options, "/gate/pause", { body }), options);
    });
}
