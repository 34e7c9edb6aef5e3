import type { Command } from "commander";
import type { EventJson } from "../../collector/fleet/event-json.ts";
import type { ElectionDetail } from "../../collector/tree/appointments.ts";
import { callCollector, hostRanges, withCollector, type ClientOptions } from "../client.ts";
import { printJson, printLine, printTable } from "../output.ts";
import { durationText } from "../program.ts";

interface EventOptions extends ClientOptions {
  kind?: string;
  node?: string;
  since?: string;
  limit: string;
}

function printElection({ time, message, detail }: EventJson): void {
  printLine(`${time}  ${message}`);
  printTable(
    (detail as ElectionDetail).candidates,
    {
      CANDIDATE: ({ node }) => node,
      ALPHA: ({ alpha }) => alpha?.toFixed(3),
      ERROR: ({ mse }) => mse?.toPrecision(3),
      FORECAST: ({ forecast }) => forecast?.toFixed(3),
      "LEFT OUT": ({ leftOut }) => leftOut,
    },
    "There were no candidates.",
  );
  printLine("");
}

export function define(command: Command): void {
  withCollector(command)
    .option("--kind <kind>", "only this kind, such as state, alert or join; election also shows the candidates")
    .option("--node <nodes>", "only these nodes: names or a host range", hostRanges)
    .option("--since <duration>", "only this far back", durationText)
    .option("--limit <count>", "the latest so many", "200")
    .action(async (options: EventOptions) => {
      const { kind, node: nodes, since, limit } = options;
      const events = await callCollector<EventJson[]>(options, "/events", { query: { kind, nodes, since, limit } });
      if (options.json) return printJson(events);
      if (kind === "election" && events.length > 0) return events.forEach(printElection);
      printTable(
        events,
        { TIME: ({ time }) => time, KIND: (event) => event.kind, EVENT: ({ message }) => message },
        "No events.",
      );
    });
}
