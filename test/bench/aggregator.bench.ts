import { setTimeout as delay } from "node:timers/promises";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { inClosedNetwork } from "./apart.ts";
import { enrolGenerated, runGenerated } from "./generated-fleet.ts";
import { SERIES_PER_MACHINE } from "./generated-machine.ts";
import { row, type Row } from "./row.ts";
import { cpuMs, privateMiB } from "./usage.ts";

const MEMBERS = 500;
const WARM_UP_MS = 20_000;
const WINDOWS = 5;
const WINDOW_MS = 8000;

async function untilAllSendThrough(fleet: LoopbackFleet, aggregator: string): Promise<void> {
  await until("every member sends through the aggregator", async () => {
    const events = await fleet.api("/events", { query: { kind: "route", limit: 10_000 } });
    const routes = new Map(events.map(({ node, detail }) => [node, detail.aggregator]));
    return [...routes.values()].filter((through) => through === aggregator).length === MEMBERS;
  });
}

async function percentOfCore(pid: number): Promise<number> {
  const [usedMs, startedAt] = [cpuMs(pid), performance.now()];
  await delay(WINDOW_MS);
  return (100 * (cpuMs(pid) - usedMs)) / (performance.now() - startedAt);
}

interface Cost {
  percents: number[];
  microsecondsPerSample: number[];
  memory: number;
}

export async function measure(): Promise<Cost> {
  const fleet = await LoopbackFleet.start();
  try {
    const [aggregator] = await fleet.join(["aggregator"], { domain: "hall" });
    const { token, folder } = fleet;
    const nodes = await enrolGenerated({ token, folder, count: MEMBERS, domainOf: () => "hall", mayAggregate: false });
    const members = await runGenerated(nodes);
    await untilAllSendThrough(fleet, aggregator.name);
    await delay(WARM_UP_MS);

    const lastEvent = async () => (await fleet.api("/events", { query: { kind: "route", limit: 1 } }))[0].id;
    const before = await lastEvent();
    const percents: number[] = [];
    while (percents.length < WINDOWS) percents.push(await percentOfCore(aggregator.pid));
    const memory = privateMiB(aggregator.pid);
    const allUp = (await fleet.api("/nodes")).every(({ state }) => state === "up");
    if (!allUp || (await lastEvent()) !== before) throw new Error("members left the aggregator while it was measured");
    await members.stop();
    const microsecondsPerSample = percents.map((percent) => (1e4 * percent) / (MEMBERS * SERIES_PER_MACHINE));
    return { percents, microsecondsPerSample, memory };
  } finally {
    await fleet.end();
  }
}

export const aggregatorCost = (): Promise<Cost> => inClosedNetwork<Cost>(import.meta.url, "measure");

export async function run(): Promise<Row[]> {
  const { percents, memory } = await aggregatorCost();
  const quantity = `Aggregator with ${MEMBERS} members`;
  return [
    row({ quantity: `${quantity}, CPU`, unit: "% of a core", ours: percents, target: { atMost: 3 } }),
    row({ quantity: `${quantity}, private memory`, unit: "MiB", ours: memory }),
  ];
}
