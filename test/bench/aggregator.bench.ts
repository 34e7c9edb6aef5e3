import { setTimeout as delay } from "node:timers/promises";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { inClosedNetwork } from "./apart.ts";
import { enrolGenerated, runGenerated } from "./generated-fleet.ts";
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

export async function measure(): Promise<Row[]> {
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

    const quantity = `Aggregator with ${MEMBERS} members`;
    return [
      row({ quantity: `${quantity}, CPU`, unit: "% of a core", ours: percents, target: { atMost: 3 } }),
      row({ quantity: `${quantity}, private memory`, unit: "MiB", ours: memory }),
    ];
  } finally {
    await fleet.end();
  }
}

export function run(): Promise<Row[]> {
  return inClosedNetwork<Row[]>(import.meta.url, "measure");
}
