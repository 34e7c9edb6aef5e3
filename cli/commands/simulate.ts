import type { Command } from "commander";
import { iso } from "../../shared/time-text.ts";
import { readCollectorConfig } from "../../collector/config.ts";
import { simulatedDeployments } from "../../collector/deployments/simulated.ts";
import { simulate, type Simulation } from "../../collector/pools/simulation.ts";
import { clockOf } from "../../collector/pools/wording.ts";
import { simulatedQueue } from "../../collector/queue/simulated.ts";
import { namedZone, type Zone } from "../../collector/timetable/zone.ts";
import type { SimulatedPart, SimulatedResults } from "../../collector/workloads/simulated.ts";
import { withExamples } from "../examples.ts";
import { jsonText, printLine, printTable } from "../output.ts";
import { timeInZone } from "../time-in-zone.ts";

interface SimulateOptions {
  config: string;
  from: (zone: Zone) => number;
  to: (zone: Zone) => number;
  load?: string;
  jobs?: string;
  worker?: string;
  json?: boolean;
}

const LONGEST_MS = 3653 * 86_400_000;
const MOST_LISTED = 10;
const RUNS_PER_WRITE = 5000;

const NO_RESULTS: SimulatedResults = {
  replicas: [],
  jobs: { submitted: 0, admitted: 0, late: 0, meanWaitSeconds: 0, workersStarted: 0 },
};

/** A large fleet has millions of runs, which are written in parts: together they can pass the longest string. */
async function printAsJson(
  { power, shortfalls, ...totals }: Simulation,
  parts: readonly SimulatedPart[],
  to: number,
): Promise<void> {
  const write = (text: string): Promise<unknown> => new Promise((done) => process.stdout.write(text, done));
  const { replicas, jobs } = parts.reduce((all, part) => ({ ...all, ...part.results() }), NO_RESULTS);
  const head = {
    ...totals,
    shortfalls: shortfalls.map((shortfall) => ({ ...shortfall, time: iso(shortfall.time) })),
    replicas: replicas.map((change) => ({ ...change, time: iso(change.time) })),
    jobs,
  };
  await write(`${jsonText(head).slice(0, -1)},"power":[`);
  for (let first = 0; first < power.length; first += RUNS_PER_WRITE) {
    const runs = power.slice(first, first + RUNS_PER_WRITE).map(({ node, on, off }) => ({
      node,
      on: iso(on),
      off: iso(off ?? to),
      stillOn: off === undefined || undefined,
    }));
    await write(`${first > 0 ? "," : ""}${jsonText(runs).slice(1, -1)}`);
  }
  await write("]}\n");
}

function printSummary({ energyWh, alwaysOnWh, pools, shortfalls, withoutWatts }: Simulation, timeZone: string): void {
  printTable(
    pools,
    {
      POOL: ({ name }) => name,
      NODES: ({ nodes }) => nodes,
      WAKES: ({ wakes }) => wakes,
      "NODE-HOURS ON": ({ onHours }) => onHours.toFixed(1),
      "IN CLASS": ({ classHours }) => classHours.toFixed(1),
    },
    'The config has no "pools", so no node is switched off.',
  );
  if (alwaysOnWh > 0) {
    const [used, always] = [energyWh, alwaysOnWh].map((wh) => (wh / 1000).toFixed(2));
    const saved = (100 * (1 - energyWh / alwaysOnWh)).toFixed(1);
    printLine(`${used} kWh by configured watts, against ${always} kWh always on: ${saved}% less.`);
  }
  if (withoutWatts.length > 0) {
    const names = withoutWatts.slice(0, MOST_LISTED).join(", ");
    printLine(`The energy leaves out ${withoutWatts.length} without "watts" in the config, such as ${names}.`);
  }
  const clock = clockOf(timeZone);
  for (const { pool, time, title, missingSeats } of shortfalls.slice(0, MOST_LISTED)) {
    printLine(`${pool}: ${title} at ${clock(time)} lacks ${missingSeats} of its seats.`);
  }
  if (shortfalls.length > MOST_LISTED) printLine(`--json lists all ${shortfalls.length} such times.`);
}

export function define(command: Command): void {
  withExamples(command, {
    "What a month of a timetable would save":
      "wakeherd simulate --config collector.jsonc --from 2027-03-01 --to 2027-04-01",
    "How deployments and their nodes would follow a day's load":
      "wakeherd simulate --config collector.jsonc --from 2027-03-01 --to 2027-03-02 --load load.csv",
    "How the deadline queue would serve a cluster's jobs":
      "wakeherd simulate --config collector.jsonc --from 2027-03-01 --to 2027-04-01 --jobs cluster.swf",
  });
  command
    .requiredOption("--config <file>", "a collector's config")
    .requiredOption(
      "--from <time>",
      "such as 2027-03-01; in the config's time zone unless it has an offset",
      timeInZone,
    )
    .requiredOption("--to <time>", "up to here; a date means its first moment", timeInZone)
    .option("--load <csv>", "a time column, then each deployment's CPU demand in cores")
    .option("--jobs <file>", "a log in the Standard Workload Format, whose submit times count from --from")
    .option("--worker <type>", "the worker type of those jobs (default: the config's first)")
    .option("--json", "print JSON")
    .action(async (options: SimulateOptions) => {
      const config = readCollectorConfig(options.config);
      const zone = namedZone(config.timeZone);
      const [from, to] = [options.from(zone), options.to(zone)];
      if (to <= from) command.error("error: --to must be later than --from");
      if (to - from > LONGEST_MS) command.error("error: the span is over the limit of 10 years");
      const parts = [simulatedDeployments(config, options.load, from)];
      if (options.jobs !== undefined) parts.push(simulatedQueue(config, options.jobs, from, to, options.worker));
      const simulation = await simulate(config, from, to, parts);
      if (options.json) return printAsJson(simulation, parts, to);
      printSummary(simulation, config.timeZone);
      for (const line of parts.flatMap((part) => part.summary())) printLine(line);
    });
}
