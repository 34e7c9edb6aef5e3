import { setImmediate } from "node:timers/promises";
import { worstOf } from "../../shared/placement/graph.ts";
import { candidateSets, noSetReason } from "../../shared/placement/search.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { byName } from "../fleet/name-order.ts";
import type { FreeHosts } from "./free-hosts.ts";
import type { PlacementJson, Wish } from "./json.ts";
import type { Measure } from "./latency.ts";

const LEAST_SHORTLIST = 64;
const FORECASTS_AT_ONCE = 200;
/** Timed from user space, round trips below this cannot be told apart. */
const FINEST_MS = 0.25;
/** Nor can those within this ratio, and without such steps there would never be a tie for load to break. */
const STEP = 1.5;

export interface Instruments {
  measure: Measure;
  /** The forecast load per core. */
  loadOf(node: FleetNode): number | undefined;
}

const gradeOf = (ms: number): number => Math.max(0, Math.ceil(Math.log(ms / FINEST_MS) / Math.log(STEP)));

/**
 * The hosts worth measuring, however large the fleet: from each of the largest domains, whose hosts are likely to be
 * close, enough for a set with some to spare. `nodes` come best first.
 */
export function shortlist(nodes: readonly FleetNode[], count: number): FleetNode[] {
  const share = Math.ceil(1.5 * count);
  const domains = new Map<string, FleetNode[]>();
  for (const node of nodes) if (!domains.get(node.domain)?.push(node)) domains.set(node.domain, [node]);
  const shares = [...domains.values()].map((own) => own.slice(0, share)).sort((a, b) => b.length - a.length);
  return [...new Set([...shares.flat(), ...nodes])].slice(0, Math.max(LEAST_SHORTLIST, share));
}

/** Measures and searches, and gives the placement or why there is none. */
export async function choose(
  instruments: Instruments,
  { ready, leftOut }: FreeHosts,
  wish: Wish,
): Promise<PlacementJson | string> {
  const others = leftOut && `. Left out: ${leftOut}`;
  if (ready.length < wish.hosts) return `too few hosts are healthy and free: ${ready.length} of ${wish.hosts}${others}`;
  const known: (number | undefined)[] = [];
  for (const node of ready) if (known.push(instruments.loadOf(node)) % FORECASTS_AT_ONCE === 0) await setImmediate();
  const unknown = 1 + Math.max(0, ...known.filter((load) => load !== undefined));
  const loads = new Map(ready.map((node, index) => [node, known[index] ?? unknown]));
  const nodes = shortlist(
    ready.toSorted((a, b) => loads.get(a)! - loads.get(b)!),
    wish.hosts,
  ).sort((a, b) => byName.compare(a.name, b.name));

  const measured = await instruments.measure(nodes);
  const graded = {
    size: nodes.length,
    latency: measured.latency.map(gradeOf),
    loads: Float64Array.from(nodes, (node) => loads.get(node)!),
  };
  const { sets, exact } = await candidateSets(graded, wish.hosts, wish.candidates, wish.limitMs);
  const answered = nodes.length - measured.silent.length;
  const candidates = sets.map((set) => ({
    hosts: set.map((host) => nodes[host]!.name),
    worstLatencyMs: worstOf(measured, set),
  }));
  if (!candidates[0]) {
    const rest =
      nodes.length === ready.length
        ? ""
        : `. ${ready.length - nodes.length} more were not measured; name them with --nodes`;
    const silent = measured.silent.map(({ name }) => name).join(", ");
    return `${noSetReason(wish.hosts, nodes.length, exact)}${silent && `. No measurements came from ${silent}`}${rest}${others}`;
  }
  const addresses = Object.fromEntries(sets.flat().map((host) => [nodes[host]!.name, nodes[host]!.addresses[0]!]));
  return {
    ...candidates[0],
    exact: exact && answered === ready.length,
    free: ready.length,
    measured: answered,
    candidates,
    addresses,
  };
}
