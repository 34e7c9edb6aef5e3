import type { Command } from "commander";
import type { QuerySeries } from "../../collector/history/query.ts";
import { parseDuration } from "../../shared/duration.ts";
import { printable } from "../../shared/printable.ts";
import { Refusal } from "../../shared/refusal.ts";
import { parseTimeOrAge } from "../../shared/time-text.ts";
import { callCollector, hostRanges, withCollector, type ClientOptions } from "../client.ts";
import { printJson, printTable } from "../output.ts";
import { argument } from "../program.ts";

interface QueryOptions extends ClientOptions {
  node?: string;
  since?: string;
  until?: string;
  step?: string;
  param?: string;
}

/** A week of a thousand nodes takes minutes, and the collector says nothing until it has the whole answer. */
const PATIENCE_MS = 3_600_000;

/** Checked here so that a slip is wrong usage, but sent as written: "10m ago" is by the collector's clock. */
const time = argument((text) => {
  parseTimeOrAge(text, Date.now());
  return text;
});

const step = argument((text) => {
  if (parseDuration(text) === 0) throw new Refusal("a step must be at least 1ms");
  return text;
});

function printSeries(answer: readonly QuerySeries[], whenEmpty: string): void {
  const rows = answer.flatMap((series) => series.points.map((point) => ({ series, point })));
  const param = Object.keys(rows[0]?.series.params ?? {})[0];
  const unit = answer[0]?.unit;
  printTable(
    rows,
    {
      NODE: ({ series }) => series.node,
      ...(param && { [param.toUpperCase()]: ({ series }) => series.params[param] }),
      TIME: ({ point }) => new Date(point[0]).toISOString().replace(".000", ""),
      [unit ? `VALUE (${unit})` : "VALUE"]: ({ point: [, value] }) =>
        typeof value === "string" ? value : Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(2)),
    },
    whenEmpty,
  );
}

export function define(command: Command): void {
  withCollector(command)
    .argument("<fact>", "such as cpu.busyPercent; `wakeherd facts` lists them")
    .option("--node <nodes>", "names or a host range (default: all)", hostRanges)
    .option("--since <when>", "how long ago, such as 2h, or a time (default: 10m before --until)", time)
    .option("--until <when>", "how long ago, or a time (default: now)", time)
    .option("--step <duration>", "print the mean of each step (default: every reading)", step)
    .option("--param <value>", "only this mount, device or name, such as /home")
    .action(async (fact: string, options: QueryOptions) => {
      const { node, since, until, param } = options;
      const query = { fact, nodes: node, since, until, step: options.step, param };
      const answer = await callCollector<QuerySeries[]>(options, "/query", { query, patienceMs: PATIENCE_MS });
      if (options.json) printJson(answer);
      else printSeries(answer, `There is no reading of ${fact}${param ? ` for ${param}` : ""} in that time.`);
      for (const name of new Set(answer.filter(({ damaged }) => damaged).map((series) => series.node))) {
        process.stderr.write(`Part of the history of ${printable(name)} is damaged; the collector's log says which.\n`);
      }
    });
}
