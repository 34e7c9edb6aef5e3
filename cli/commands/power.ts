import type { Command } from "commander";
import type { PlanJson, PoolJson } from "../../collector/pools/routes.ts";
import { clockOf } from "../../collector/pools/wording.ts";
import { someNames } from "../actions/print.ts";
import { durationText } from "../arguments.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { withExamples } from "../examples.ts";
import { printJson, printLine, printTable } from "../output.ts";

interface PowerOptions extends ClientOptions {
  plan?: boolean;
  ahead?: string;
}

function printPools(pools: readonly PoolJson[]): void {
  printTable(
    pools.flatMap(({ name: pool, nodes }) => nodes.map((node) => ({ pool, ...node }))),
    {
      POOL: ({ pool }) => pool,
      NODE: ({ name }) => name,
      STATE: ({ state }) => state,
      CODE: ({ code }) => code,
      WHY: ({ reason }) => reason,
    },
    'The config has no "pools", so no node is switched off to save energy.',
  );
  for (const { name, waiting, unplaced } of pools) {
    const names = unplaced.map((work) => `${work.name}${work.count > 1 ? ` (${work.count})` : ""}`);
    const rest = names.length > 0 ? `; no node, awake or asleep, has room for ${someNames(names)}` : "";
    if (waiting) printLine(`${name}: ${waiting} waiting in its workload managers${rest}`);
  }
}

/** Nodes that are switched in the same minute for the same reason share a line. */
function printPlan({ timeZone, unread, changes, shortfalls }: PlanJson): void {
  const clock = clockOf(timeZone);
  const lines = new Map<string, PlanJson["changes"][number] & { nodes: string[] }>();
  for (const change of changes) {
    const key = JSON.stringify([change.time.slice(0, 16), change.pool, change.action, change.reason]);
    if (!lines.has(key)) lines.set(key, { ...change, nodes: [] });
    lines.get(key)!.nodes.push(change.node);
  }
  printTable(
    [...lines.values()],
    {
      [`TIME (${timeZone})`]: ({ time }) => clock(Date.parse(time)),
      POOL: ({ pool }) => pool,
      ACTION: ({ action }) => action,
      NODES: ({ nodes }) => someNames(nodes),
      WHY: ({ reason }) => reason,
    },
    "Nothing is to be switched in that time.",
  );
  for (const pool of unread) printLine(`${pool}: its timetable has never been read, so its nodes stay as they are`);
  for (const { pool, time, title, missingSeats } of shortfalls) {
    printLine(`${pool}: ${title} at ${clock(Date.parse(time))} would lack ${missingSeats} of its seats`);
  }
}

export function define(command: Command): void {
  withExamples(command, {
    "Why each node is on or off": "wakeherd power",
    "A week of one pool's wakes and shutdowns": "wakeherd power lab --ahead 7d",
  });
  withCollector(command)
    .argument("[pool]", "only this pool")
    .option("--plan", "show the coming wakes and shutdowns")
    .option("--ahead <duration>", "how far the plan goes, up to 31d (default: 1d)", durationText)
    .action(async (pool: string | undefined, options: PowerOptions) => {
      const { ahead, json } = options;
      if (options.plan || ahead) {
        const plan = await callCollector<PlanJson>(options, "/power/plan", { query: { pool, ahead } });
        return json ? printJson(plan) : printPlan(plan);
      }
      const pools = await callCollector<PoolJson[]>(options, "/power", { query: { pool } });
      return json ? printJson(pools) : printPools(pools);
    });
}
