// One collector as its fleet grows to 10,000 nodes of 50 series, and then through the worst that such a fleet does.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/daemons.ts";
import { inClosedNetwork, inOwnProcess } from "./apart.ts";
import { installDebian } from "./debian.ts";
import { fiftyRules, ORDINARY_HEADROOM } from "./fifty-rules.ts";
import { addressOf, enrolGenerated, type Generation } from "./generated-fleet.ts";
import { SERIES_PER_MACHINE } from "./generated-machine.ts";
import { LoadedCollector, STORE_CYCLE_MS } from "./loaded-collector.ts";
import { row, type Row } from "./row.ts";
import { cpuMs, privateMiB } from "./usage.ts";

const NODES = Number(process.env.NODES ?? 10_000);
const SIZES = [10, NODES / 10, NODES];
const FURTHER_SIZES = process.env.FURTHER?.split(",").map(Number) ?? [1.5 * NODES, 2 * NODES];
/** Past the numbers of any nodes that run. */
const FIRST_SPARE = 50_000;
const OUTAGE_MINUTES = Number(process.env.OUTAGE_MINUTES ?? 10);
const OVERLOAD_MS = 60_000;
const NONE = { atMost: 0 };

const count = (number: number): string => number.toLocaleString("en");

async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

function delayRow(when: string, ours: number): Row {
  return row({ quantity: `Event-loop delay at p99, ${when}`, unit: "ms", ours, target: { atMost: 100 } });
}

const loopDelay = async (collector: LoadedCollector, when: string): Promise<Row> =>
  delayRow(when, await collector.loopDelayMs());

async function harm(collector: LoadedCollector, since: number, when: string): Promise<Row[]> {
  const [wrong, verdicts] = [await collector.wrongReadings(), await collector.verdictsSince(since)];
  return [
    row({ quantity: `Readings lost or doubled, ${when}`, unit: "", ours: wrong, target: NONE }),
    row({ quantity: `Nodes called down or silent, ${when}`, unit: "", ours: verdicts, target: NONE }),
  ];
}

async function* joinInTurn(collector: LoadedCollector, size: number): AsyncIterable<Row> {
  const [more, usedMs] = [size - collector.generators.size, cpuMs(collector.pid)];
  const [ours, worstMs] = await collector.worstLoopDelay(() => secondsOf(() => collector.generators.growTo(size)));
  yield row({ quantity: `${count(more)} nodes enrol and start`, unit: "s", ours });
  yield row({ quantity: "CPU meanwhile, for each", unit: "ms", ours: (cpuMs(collector.pid) - usedMs) / more });
  yield delayRow("while they enrol", worstMs);
}

/** A generator that is short of CPU leaves ticks out, which would flatter the collector. */
async function steadyCost(collector: LoadedCollector): Promise<{ cores: number; made: Row }> {
  await collector.settle();
  await sleep(STORE_CYCLE_MS / 2);
  const { cores, microsecondsPerSample } = await collector.cost(STORE_CYCLE_MS);
  const { size } = collector.generators;
  const ours = (100 * ((1e6 * cores) / microsecondsPerSample)) / (size * SERIES_PER_MACHINE);
  return { cores, made: row({ quantity: `Samples taken in at ${count(size)} nodes, of those due`, unit: "%", ours }) };
}

async function* grow(collector: LoadedCollector): AsyncIterable<Row> {
  const began = Date.now();
  let least: { size: number; cores: number } | undefined;
  for (const size of SIZES) {
    if (size === NODES) yield* joinInTurn(collector, size);
    else await collector.generators.growTo(size);
    const { cores, made } = await steadyCost(collector);
    const [at, isFull] = [`at ${count(size)} nodes`, size === NODES];
    yield row({ quantity: `CPU ${at}`, unit: "cores", ours: cores, target: isFull ? { atMost: 0.5 } : undefined });
    yield made;
    if (least) {
      const ours = (1e6 * (cores - least.cores)) / (size - least.size);
      yield row({ quantity: `CPU for each further node ${at}`, unit: "µs/s", ours });
    }
    least ??= { size, cores };
    const target = isFull ? { atMost: 1024 } : undefined;
    yield row({ quantity: `Private memory ${at}`, unit: "MiB", ours: privateMiB(collector.pid), target });
  }
  yield await loopDelay(collector, `at ${count(NODES)} nodes`);
  yield* await harm(collector, began, "as the fleet grew");
}

async function* withRules(collector: LoadedCollector, rules: object[], work: () => AsyncIterable<Row>) {
  const file = join(collector.fleet.rules, "more.json");
  writeFileSync(file, JSON.stringify(rules));
  yield* work();
  rmSync(file);
}

function alertStorm(collector: LoadedCollector): AsyncIterable<Row> {
  const conditions = { all: [{ fact: "load.one", operator: "greaterThan", value: 0 }] };
  return withRules(collector, [{ name: "storm", conditions, event: { type: "notify" } }], async function* () {
    const firing = async () => (await collector.fleet.api("/alerts")).filter(({ rule }) => rule === "storm").length;
    const ours = await secondsOf(() =>
      until("all fire", () => sleep(1000).then(async () => (await firing()) === NODES)),
    );
    yield row({ quantity: `${count(NODES)} alerts fire, from saving their rule`, unit: "s", ours });
    await sleep(30_000);
    yield await loopDelay(collector, "around that");
  });
}

function manyRules(collector: LoadedCollector): AsyncIterable<Row> {
  const rules = Array.from({ length: 19 }, (_, set) =>
    fiftyRules(ORDINARY_HEADROOM + 0.01 * (set + 1)).map((rule) => ({ ...rule, name: `${rule.name}-${set}` })),
  );
  return withRules(collector, rules.flat(), async function* () {
    // Each new rule is first judged on every node, with whatever CPU is free.
    const [loading, worstMs] = await collector.worstLoopDelay(() => collector.cost(STORE_CYCLE_MS));
    yield row({ quantity: "CPU in the two minutes after 1,000 rules are saved", unit: "cores", ours: loading.cores });
    yield delayRow("as they load", worstMs);
    const { cores } = await collector.cost(STORE_CYCLE_MS);
    yield row({ quantity: "CPU with 1,000 rules", unit: "cores", ours: cores });
  });
}

/** Stopping it for most of each tenth of a second leaves it half the CPU that it needs. */
async function* overload(collector: LoadedCollector): AsyncIterable<Row> {
  const began = Date.now();
  const runningMs = 50 * (await collector.cost(10_000)).cores;
  const daemon = collector.fleet.collector;
  for (const end = performance.now() + OVERLOAD_MS; performance.now() < end; await sleep(runningMs)) {
    daemon.signal("SIGSTOP");
    await sleep(100 - runningMs);
    daemon.signal("SIGCONT");
  }
  const when = "after a minute on half the CPU that it needs";
  yield row({ quantity: `Private memory ${when}`, unit: "MiB", ours: privateMiB(collector.pid) });
  yield row({ quantity: `Caught up ${when}`, unit: "s", ours: await secondsOf(() => collector.settle()) });
  yield* await harm(collector, began, "past saturation");
}

async function* returnAfter(collector: LoadedCollector, seconds: number): AsyncIterable<Row> {
  const { fleet } = collector;
  await fleet.collector.stop();
  await sleep(seconds * 1000);
  const [began, when] = [Date.now(), `after ${seconds} s away`];
  const timeRow = (what: string): Row =>
    row({ quantity: `${what}, ${when}`, unit: "s", ours: (Date.now() - began) / 1000 });
  fleet.collector.start();
  await fleet.ready();
  yield timeRow(`Start with ${count(NODES)} nodes`);
  const isHeard = () => sleep(250).then(() => collector.generators.areAll("heard"));
  const [, greetingMs] = await collector.worstLoopDelay(() => until("all are heard", isHeard, 600_000));
  yield timeRow("All are heard again");
  yield delayRow(`as they greet ${when}`, greetingMs);
  const [, replayMs] = await collector.worstLoopDelay(() => collector.settle());
  yield timeRow("Their backlog is stored");
  yield delayRow(`during the replay ${when}`, replayMs);
  yield* await harm(collector, began, when);
}

/** Members begin to look for the collector themselves just as it returns. */
const restart = (collector: LoadedCollector): AsyncIterable<Row> => returnAfter(collector, 14);
const comeBack = (collector: LoadedCollector): AsyncIterable<Row> => returnAfter(collector, 60 * OUTAGE_MINUTES);

/** They come from two processes of their own, so that they outdo the collector and do not stall the running nodes. */
async function* enrolTogether(collector: LoadedCollector, many: number): AsyncIterable<Row> {
  const began = Date.now();
  const { token, folder } = collector.fleet;
  const half = (part: number): Promise<void> =>
    inOwnProcess(import.meta.url, "enrolAll", {
      token,
      folder,
      count: many / 2,
      first: FIRST_SPARE + (part * many) / 2,
    });
  const [ours, worstMs] = await collector.worstLoopDelay(() => secondsOf(() => Promise.all([half(0), half(1)])));
  const when = `as ${count(many)} enrol at one moment beside ${count(collector.generators.size)}`;
  yield row({ quantity: `Time for all, ${when}`, unit: "s", ours });
  yield delayRow(when, worstMs);
  await collector.settle();
  yield* await harm(collector, began, when);
}

export async function enrolAll(terms: Pick<Generation, "token" | "folder" | "count" | "first">): Promise<void> {
  await enrolGenerated({ ...terms, atOnce: terms.count, domainOf: () => "new", mayAggregate: false });
}

async function* crowd(collector: LoadedCollector): AsyncIterable<Row> {
  await collector.generators.growTo(NODES / 10);
  await collector.settle();
  yield* enrolTogether(collector, NODES);
}

const newHall = (collector: LoadedCollector): AsyncIterable<Row> => enrolTogether(collector, NODES / 10);

/** Past the size that it is meant for, so nothing but harm has a target. */
async function* upward(collector: LoadedCollector): AsyncIterable<Row> {
  for (const size of FURTHER_SIZES) {
    await collector.generators.growTo(size);
    const [began, at] = [Date.now(), `at ${count(size)} nodes`];
    const { cores, made } = await steadyCost(collector);
    yield row({ quantity: `CPU ${at}`, unit: "cores", ours: cores });
    yield made;
    yield row({ quantity: `Private memory ${at}`, unit: "MiB", ours: privateMiB(collector.pid) });
    yield row({ quantity: `Event-loop delay at p99, ${at}`, unit: "ms", ours: await collector.loopDelayMs() });
    yield* await harm(collector, began, at);
  }
}

async function* joinAll(collector: LoadedCollector): AsyncIterable<Row> {
  yield* joinInTurn(collector, NODES);
  await collector.settle();
}

type Part = typeof grow;

const PARTS = { crowd, grow, alertStorm, manyRules, overload, restart, comeBack, newHall, upward };

/** All, or those that `PARTS` in the environment names, with commas between them. Each list has its own collector. */
function chosenParts(): Part[][] {
  const names = process.env.PARTS?.split(",") ?? Object.keys(PARTS);
  const parts = Object.entries(PARTS).flatMap(([name, part]) => (names.includes(name) ? [part] : []));
  if (parts.length < names.length) throw new Error(`PARTS can name ${Object.keys(PARTS).join(", ")}`);
  const rest = parts.filter((part) => part !== crowd);
  if (rest.length > 0 && !rest.includes(grow)) rest.unshift(joinAll);
  return [parts.filter((part) => part === crowd), rest].filter((list) => list.length > 0);
}

/**
 * Machines that only enrol never run, and a real network would lose the collector's pings to them. Here the kernel would
 * first search every generated node's socket, in the collector's own time: half a millisecond for each ping.
 */
function dropPingsToSpares(): void {
  const rule = `ip daddr ${addressOf(FIRST_SPARE)}-${addressOf(FIRST_SPARE + NODES)} meta l4proto udp drop`;
  execFileSync("nft", [`table ip spares { chain input { type filter hook input priority 0; ${rule}; }; }`]);
}

export async function measure(): Promise<Row[]> {
  dropPingsToSpares();
  const rows: Row[] = [];
  for (const parts of chosenParts()) {
    const collector = await LoadedCollector.start();
    try {
      for (const part of parts) {
        for await (const each of part(collector)) {
          rows.push(each);
          console.error(`${each.quantity}: ${each.ours.toPrecision(3)} ${each.unit}`);
        }
      }
    } finally {
      await collector.end();
    }
  }
  return rows;
}

export function run(): Promise<Row[]> {
  installDebian("nftables");
  return inClosedNetwork<Row[]>(import.meta.url, "measure");
}
