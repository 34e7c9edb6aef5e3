import { loadTimetable } from "../timetable/load.ts";
import type { SimulatedPart } from "../workloads/simulated.ts";
import type { PoolsSetup } from "./config.ts";
import { allowForStagger, stepsOf } from "./demand.ts";
import { newMember } from "./member.ts";
import { HORIZON_MS } from "./planner.ts";
import { rehearse, type Outcome } from "./rehearsal.ts";
import { titleOf } from "./wording.ts";

const HOUR_MS = 3_600_000;
const PROTECTED = { code: "protected", reason: "the config protects it" };

export interface Simulation {
  energyWh: number;
  /** The same classes and work, with no node ever switched off. */
  alwaysOnWh: number;
  /** From wake signal to power-off, in Unix ms. `off` is missing for a node that is still on at the end. */
  power: { node: string; on: number; off: number | undefined }[];
  pools: { name: string; nodes: number; wakes: number; onHours: number; classHours: number }[];
  shortfalls: { pool: string; time: number; title: string; missingSeats: number }[];
  /** Nodes that the energy figures leave out. */
  withoutWatts: string[];
}

async function simulatePool(
  setup: PoolsSetup,
  name: string,
  from: number,
  to: number,
  parts: readonly SimulatedPart[],
): Promise<Outcome> {
  const settings = setup.pools[name]!;
  const timetable = await loadTimetable(settings, setup.timeZone);
  const steps = stepsOf(timetable.between(from, to + HORIZON_MS));
  const members = [...settings.nodes].map((node) => {
    const member = newMember(node, setup.nodes.get(node));
    return setup.nodes.get(node)?.protected ? { ...member, power: "on" as const, kept: PROTECTED } : member;
  });
  allowForStagger([{ settings, members, steps }], setup.power.stagger);
  const work = { pool: name, managers: parts.flatMap((part) => part.inPool(name) ?? []) };
  return rehearse({ policy: settings, members, steps, staggerMs: setup.power.stagger, from, to, work });
}

/** The config's pools over a span of time. Their nodes start switched off, and the others are always on. */
export async function simulate(
  setup: PoolsSetup,
  from: number,
  to: number,
  parts: readonly SimulatedPart[] = [],
): Promise<Simulation> {
  const result: Simulation = { energyWh: 0, alwaysOnWh: 0, power: [], pools: [], shortfalls: [], withoutWatts: [] };
  const span = to - from;
  const times: Outcome["times"] = new Map(
    [...setup.nodes.keys()].map((node) => [node, { onMs: span, classMs: 0, busyMs: 0 }]),
  );
  for (const name of Object.keys(setup.pools)) {
    const outcome = await simulatePool(setup, name, from, to, parts);
    const totals = { name, nodes: outcome.times.size, wakes: 0, onHours: 0, classHours: 0 };
    for (const { node, on, off } of outcome.runs) {
      result.power.push({ node, on: on ?? from, off });
      if (on !== undefined) totals.wakes++;
    }
    for (const [node, time] of outcome.times) {
      times.set(node, time);
      totals.onHours += time.onMs / HOUR_MS;
      totals.classHours += time.classMs / HOUR_MS;
    }
    for (const { step, seats } of outcome.shortfalls) {
      result.shortfalls.push({
        pool: name,
        time: Math.max(from, step.start),
        title: titleOf(step),
        missingSeats: seats,
      });
    }
    result.pools.push(totals);
  }
  for (const [node, { onMs, busyMs }] of times) {
    const watts = setup.nodes.get(node)?.watts;
    if (watts) {
      const forUse = (watts.busy - watts.idle) * busyMs;
      result.energyWh += (watts.idle * onMs + forUse + watts.off * (span - onMs)) / HOUR_MS;
      result.alwaysOnWh += (watts.idle * span + forUse) / HOUR_MS;
    } else result.withoutWatts.push(node);
  }
  result.power.sort((a, b) => a.on - b.on);
  return result;
}
