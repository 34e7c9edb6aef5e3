import { Option, type Command } from "commander";
import type { QuerySeries } from "../../collector/history/query.ts";
import { AGGREGATES } from "../../collector/history/query/aggregate.ts";
import { LONGEST_QUERY_MS } from "../../collector/history/query/allowance.ts";
import { csvLines, namingColumns } from "../../collector/history/query/columns.ts";
import { STATS } from "../../collector/history/query/entry.ts";
import { parseGrouping, parseLabels } from "../../collector/history/query/phrases.ts";
import { formatDuration, parseDuration } from "../../shared/duration.ts";
import { Refusal } from "../../shared/refusal.ts";
import { parseTimeOrAge } from "../../shared/time-text.ts";
import { checkedBy, hostRanges } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printRemark, printTable, printText, type Cell } from "../output.ts";

interface QueryOptions extends ClientOptions {
  node?: string;
  domain?: string;
  label?: string;
  since?: string;
  until?: string;
  step?: string;
  points?: string;
  param?: string;
  stat?: string;
  bands?: true;
  aggregate?: string;
  by?: string;
  csv?: true;
}

interface Row {
  series: QuerySeries;
  point: QuerySeries["points"][number];
}

const time = checkedBy((text) => parseTimeOrAge(text, Date.now()));
const step = checkedBy((text) => {
  if (parseDuration(text) === 0) throw new Refusal("a step must be at least 1ms");
});
const points = checkedBy((text) => {
  if (!/^\d+$/.test(text) || Number(text) < 2) throw new Refusal("give a whole number of at least 2");
});
/** A repeated option adds to the list. */
const listOf = (check: (text: string) => unknown) => (text: string, before?: string) =>
  checkedBy(check)(before === undefined ? text : `${before},${text}`);

const isoTime = (ms: number): string => new Date(ms).toISOString().replace(".000", "");

function printSeries(answer: readonly QuerySeries[], bands: boolean, whenEmpty: string): void {
  const rows = answer.flatMap((series) => series.points.map((point) => ({ series, point })));
  const names = namingColumns(answer).map(([name, read]) => [
    name.toUpperCase(),
    ({ series }: Row) => read(series) || null,
  ]);
  const valueAt = (column: number) => (row: Row) => {
    const value = row.point[column]!;
    return typeof value === "string" ? value : Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(2));
  };
  const unit = answer[0]?.unit;
  const columns: Record<string, (row: Row) => Cell> = {
    ...Object.fromEntries(names),
    TIME: ({ point }) => isoTime(point[0]),
    [unit ? `VALUE (${unit})` : "VALUE"]: valueAt(1),
    ...(bands && { MIN: valueAt(2), MAX: valueAt(3) }),
  };
  printTable(rows, columns, whenEmpty);
}

function notesOn({ node, coarse = [], damaged, incomplete }: QuerySeries): string[] {
  const whose = node === "*" ? "these nodes" : node;
  return [
    ...coarse.map(
      ({ until, stepMs }) =>
        `Before ${isoTime(until)} the step is ${formatDuration(stepMs)}; finer history has expired.`,
    ),
    ...(damaged ? [`Part of the history of ${whose} is damaged; the collector's log says which.`] : []),
    ...(incomplete ? [`Older history may be lacking, since the remote store failed: ${incomplete}`] : []),
  ];
}

export function define(command: Command): void {
  withCollector(command)
    .argument("<fact>", "such as cpu.busyPercent; `wakeherd facts` lists them")
    .option("--node <nodes>", "names or a host range (default: all)", hostRanges)
    .option("--domain <domain>", "only the nodes of this domain")
    .option("--label <name=value>", "only the nodes with this label; may be repeated", listOf(parseLabels))
    .option("--param <value>", "only this mount, device or name, such as /home")
    .option("--since <when>", "how long ago, such as 2h, or a time (default: 10m before --until)", time)
    .option("--until <when>", "how long ago, or a time (default: now)", time)
    .option("--step <duration>", "one point for each step (default: the finest that is stored)", step)
    .addOption(
      new Option("--points <number>", "choose a step that gives at most so many").argParser(points).conflicts("step"),
    )
    .addOption(new Option("--stat <stat>", "which value of a step's readings (default: mean)").choices(STATS))
    .option("--bands", "add each step's minimum and maximum")
    .addOption(new Option("--aggregate <function>", "combine the nodes and instances").choices(AGGREGATES))
    .option("--by <keys>", "one aggregate for each node, domain, param or label:NAME", listOf(parseGrouping))
    .addOption(new Option("--csv", "print CSV").conflicts("json"))
    .action(async (fact: string, options: QueryOptions) => {
      const { node, label, domain, param, since, until, stat, bands = false, aggregate, by } = options;
      if (by && !aggregate) command.error("error: --by needs --aggregate, such as --aggregate mean");
      const range = { since, until, step: options.step, points: options.points };
      const query = { fact, nodes: node, labels: label, domain, param, ...range, stat, bands, aggregate, by };
      const answer = await callCollector<QuerySeries[]>(options, "/query", { query, patienceMs: 2 * LONGEST_QUERY_MS });
      if (options.json) printJson(answer);
      else if (options.csv) printText([...csvLines(answer, bands)].join(""));
      else printSeries(answer, bands, `There is no reading of ${fact}${param ? ` for ${param}` : ""} in that time.`);
      for (const note of new Set(answer.flatMap(notesOn))) printRemark(note);
    });
  withExamples(command, {
    "Two hours of some nodes, by the minute": "wakeherd query cpu.busyPercent --node 'lab[01-30]' --since 2h --step 1m",
    "Each day's peak of one filesystem":
      "wakeherd query filesystem.usedPercent --param /home --since 90d --step 1d --stat max",
    "What each rack drew, for a spreadsheet":
      "wakeherd query power.watts --since 7d --step 1h --aggregate sum --by label:rack --csv > racks.csv",
  });
}
