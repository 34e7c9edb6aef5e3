import { execFileSync } from "node:child_process";
import type { EventJson } from "../../collector/fleet/event-json.ts";
import type { NodeJson } from "../../collector/fleet/node-json.ts";
import { Envelope } from "../../collector/history/codec/envelope.ts";
import { readRawChunk } from "../../collector/history/codec/raw-chunk.ts";
import { Space } from "../../collector/history/codec/space.ts";
import { PAGE_BYTES } from "../../collector/history/store/finals.ts";
import type { QuerySeries } from "../../collector/history/query.ts";
import type { DomainJson } from "../../collector/tree/routes.ts";
import { CHECKOUT } from "./daemon.ts";
import type { AgentSetup, Fleet } from "./fleet.ts";
import type { Host } from "./host.ts";
import { until } from "./wait.ts";

/** Reads a route of the API. It costs a fraction of what starting the command line does, so it suits polling. */
export async function ask<Answer>({ host }: Fleet, route: string): Promise<Answer> {
  const curl = ["curl", "--silent", "--fail-with-body", "--unix-socket", `${host.collector.data}/api.sock`];
  return JSON.parse(await host.exec([...curl, `http://localhost/api${route}`])) as Answer;
}

export const eventsOf = (fleet: Fleet, kind: string) => ask<EventJson[]>(fleet, `/events?kind=${kind}&limit=10000`);

export async function stateOf(fleet: Fleet, { name }: Host): Promise<string> {
  return (await ask<NodeJson>(fleet, `/nodes/${name}`)).state;
}

/** The changes of state that call a node or its agent dead. */
export async function verdicts(fleet: Fleet): Promise<EventJson[]> {
  const changes = await eventsOf(fleet, "state");
  return changes.filter(({ detail }) => ["down", "silent"].includes((detail as { state: string }).state));
}

export async function calledDead(fleet: Fleet): Promise<(string | null)[]> {
  return [...new Set((await verdicts(fleet)).map(({ node }) => node))];
}

export async function restartCollector(fleet: Fleet): Promise<void> {
  await fleet.host.collector.start();
  await until("the collector answers", () => ask(fleet, "/domains").catch(() => false));
}

/**
 * Waits until every host is up and sends through one of them, whose successors are ranked. Gives that aggregator, its
 * successors in order, and when the last host took its route.
 */
export async function regrouped(fleet: Fleet, hosts: readonly Host[]) {
  const named = (name: string | null) => hosts.find((host) => host.name === name);
  return until(`${hosts.map(({ name }) => name).join(", ")} have an aggregator`, async () => {
    const domain = (await ask<DomainJson[]>(fleet, "/domains")).find(({ aggregator }) => named(aggregator));
    const successors = domain?.successors.flatMap((name) => named(name) ?? []) ?? [];
    if (!domain || successors.length < Math.min(3, hosts.length - 1)) return false;
    const aggregator = named(domain.aggregator)!;
    const [routes, nodes] = await Promise.all([eventsOf(fleet, "route"), ask<NodeJson[]>(fleet, "/nodes")]);
    let at = 0;
    for (const host of hosts) {
      const route = routes.findLast(({ node }) => node === host.name);
      const through = (route?.detail as { aggregator: string | null } | undefined)?.aggregator;
      if (host !== aggregator && through !== aggregator.name) return false;
      if (nodes.find(({ name }) => name === host.name)?.state !== "up") return false;
      at = Math.max(at, route ? Date.parse(route.time) : 0);
    }
    return { aggregator, successors, at };
  });
}

/** The first host becomes the aggregator. Each gets the load at its place in `loads`. */
export async function formDomain(fleet: Fleet, hosts: readonly Host[], loads: number[], setup: AgentSetup = {}) {
  const start = (host: Host) => fleet.startAgent(host, { ...setup, load: loads[hosts.indexOf(host)] });
  await start(hosts[0]!);
  await fleet.untilUp([hosts[0]!]);
  await Promise.all(hosts.slice(1).map(start));
  await fleet.untilUp(hosts);
  return regrouped(fleet, hosts);
}

export async function spoolOf(host: Host): Promise<string[]> {
  return (await host.exec(["ls", `${host.agent.data}/spool`])).split("\n").filter(Boolean);
}

/** The times of a node's readings, of which it takes one a second. */
export async function readingTimes(fleet: Fleet, { name }: Host, range = "since=1h"): Promise<number[]> {
  const [series] = await ask<QuerySeries[]>(fleet, `/query?fact=load.one&nodes=${name}&${range}`);
  return series?.points.map(([time]) => time) ?? [];
}

export async function replayed(hosts: readonly Host[]): Promise<void> {
  for (const host of hosts) await until(`${host.name} has replayed`, async () => (await spoolOf(host)).length === 0);
}

interface Run {
  name: string;
  boot: number;
  first: number;
  last: number;
}

const READ_HISTORY = `
  const database = new (require("@photostructure/sqlite").DatabaseSync)(process.argv[1]);
  const all = (columns, from) =>
    database.prepare("SELECT record ->> 'name' AS name, " + columns + " FROM nodes JOIN " + from).all();
  console.log(JSON.stringify({
    runs: all("boot, first, last", "history_runs ON nodes.id = node ORDER BY 1, 2, 3"),
    chunks: all(
      "coalesce((SELECT substr(group_concat(hex(page.bytes), ''), 1 + 2 * (chunk.id % ${PAGE_BYTES}), 2 * size) " +
        "FROM history_pages AS page WHERE chunk.id > 0 " +
        "AND page.id BETWEEN chunk.id / ${PAGE_BYTES} AND (chunk.id + size) / ${PAGE_BYTES}), hex(passing.bytes)) AS hex",
      "history_chunks AS chunk ON nodes.id = node AND shelf < 2 " +
        "LEFT JOIN history_passing AS passing ON passing.id = -chunk.id",
    ),
    integrity: database.prepare("PRAGMA integrity_check").get().integrity_check,
  }));`;

function framesIn(hex: string): number {
  const anyLayout = () => ({ probe: "", periodMs: 1, series: [] });
  return readRawChunk(new Envelope({ bytes: Buffer.from(hex, "hex") }), anyLayout, () => undefined, new Space()).times
    .length;
}

/**
 * Waits for the hosts' replays, stops the collector, and reads its database. Each run of an agent numbers its frames
 * from 1, so the count of lost and doubled ones is exact, however late a busy machine made them.
 */
export async function audit(fleet: Fleet, hosts: readonly Host[]) {
  await replayed(hosts);
  await fleet.host.collector.stop();
  const read = ["env", "-C", CHECKOUT, "node", "-e", READ_HISTORY, `${fleet.host.collector.data}/wakeherd.db`];
  const { runs, chunks, integrity } = JSON.parse(await fleet.host.exec(read)) as {
    runs: Run[];
    chunks: { name: string; hex: string }[];
    integrity: string;
  };
  const lost: Record<string, number> = {};
  const doubled: Record<string, number> = {};
  const surplus = new Map<string, number>();
  for (const { name, hex } of chunks) surplus.set(name, (surplus.get(name) ?? 0) + framesIn(hex));
  for (const [index, { name, boot, first, last }] of runs.entries()) {
    surplus.set(name, (surplus.get(name) ?? 0) - (last - first + 1));
    const before = runs[index - 1];
    const skipped = first - 1 - (before?.boot === boot ? before.last : 0);
    // What a node that stayed dead had spooled was never replayed.
    if (skipped > 0 && hosts.some((host) => host.name === name)) lost[name] = (lost[name] ?? 0) + skipped;
  }
  for (const [name, frames] of surplus) {
    if (frames > 0) doubled[name] = frames;
    if (frames < 0) lost[name] = (lost[name] ?? 0) - frames;
  }
  const unrecorded = hosts.map(({ name }) => name).filter((name) => !chunks.some((chunk) => chunk.name === name));
  return { integrity, lost, doubled, unrecorded };
}

export const WHOLE = { integrity: "ok", lost: {}, doubled: {}, unrecorded: [] };

/** Copies files of this machine to the same place on a host. */
export async function lend(host: Host, files: string): Promise<void> {
  const archive = execFileSync("bash", ["-ec", `tar -chP ${files}`], { encoding: "base64", maxBuffer: 2 ** 26 });
  await host.exec("base64 -d | tar -xP --skip-old-files", archive);
}
