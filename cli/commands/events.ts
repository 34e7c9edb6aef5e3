import { Option, type Command } from "commander";
import type { EventJson } from "../../collector/fleet/event-json.ts";
import type { ElectionDetail } from "../../collector/tree/appointments.ts";
import { parseTimeOrAge } from "../../shared/time-text.ts";
import { checkedBy, countUpTo, hostRanges } from "../arguments.ts";
import { withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { startJsonArray } from "../json-stream.ts";
import { localTime } from "../local-time.ts";
import { printJson, printLine, printRemark, printTable } from "../output.ts";
import { followTimeline, readTimeline } from "../timeline.ts";

interface EventOptions extends ClientOptions {
  kind?: string;
  node?: string;
  search?: string;
  since?: string;
  until?: string;
  limit?: number;
  follow?: boolean;
  jsonLines?: boolean;
}

const timeOrAge = checkedBy((text) => parseTimeOrAge(text, Date.now()));

function printElection({ time, message, detail }: EventJson): void {
  printLine(`${localTime(time)}  ${message}`);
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

function printEvent({ time, kind, message }: EventJson): void {
  printLine(`${localTime(time)}  ${kind.padEnd(8)}  ${message}`);
}

function printerOf({ json, jsonLines, kind }: EventOptions): (event: EventJson) => void {
  if (!json) return jsonLines ? printJson : kind === "election" ? printElection : printEvent;
  if (process.stderr.isTTY) printRemark("This is one array, closed by Ctrl-C. --json-lines prints one object a line.");
  return startJsonArray();
}

async function list(options: EventOptions): Promise<void> {
  const { kind: kinds, node: nodes, search, since, until, json, follow } = options;
  const query = { kinds, nodes, search, since, until, whole: true };
  const limit = options.limit ?? (follow && !since ? 10 : follow ? Infinity : 200);
  if (follow) return followTimeline(options, query, limit, printerOf(options));
  const events = await readTimeline(options, query, limit);
  if (json) return printJson(events);
  if (options.jsonLines) return events.forEach(printJson);
  if (kinds === "election" && events.length > 0) return events.forEach(printElection);
  printTable(
    events,
    { TIME: ({ time }) => localTime(time), KIND: ({ kind }) => kind, EVENT: ({ message }) => message },
    "No events.",
  );
}

export function define(command: Command): void {
  withExamples(command, {
    "Watch what happens": "wakeherd events --follow",
    "What was done to a node last night, and why":
      "wakeherd events --node web1 --kind action,alert --since 16h --until 6h",
    "Search the whole log": "wakeherd events --search 'nginx failed'",
    "Feed a script, one JSON object a line": "wakeherd events --follow --kind state --json-lines | jq -r .message",
  });
  withCollector(command)
    .option("--kind <kinds>", "such as action, alert, state or join, with commas; election alone shows the candidates")
    .option("--node <nodes>", "only these nodes: names or a host range", hostRanges)
    .option("--search <words>", "only events with every word")
    .option("--since <time>", "a time, or how long ago, such as 2h", timeOrAge)
    .option("--until <time>", "a time, or how long ago", timeOrAge)
    .option("--limit <count>", "the latest so many (default: 200, or 10 before following)", countUpTo(200_000))
    .addOption(new Option("-f, --follow", "go on printing new events, through outages too").conflicts("until"))
    .addOption(new Option("--json-lines", "print one JSON object a line, as it comes").conflicts("json"))
    .action(list);
}
