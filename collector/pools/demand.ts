import type { Session } from "../timetable/timetable.ts";
import type { PoolSettings } from "./config.ts";
import { BOOT_SLACK_MS, type Member } from "./member.ts";

/** A stretch of time in which a pool's need does not change. */
export interface Step {
  start: number;
  end: number;
  /** Infinity for every node. */
  seats: number;
  sessions: readonly Session[];
  /** How much earlier its wakes begin, so that the last of them is in time although they are staggered. */
  queueMs: number;
}

/** Adds up sessions that overlap. The steps are in order, and do not overlap. */
export function stepsOf(sessions: readonly Session[]): Step[] {
  const coming = sessions.filter(({ seats }) => seats !== 0).sort((a, b) => a.start - b.start);
  const edges = [...new Set(coming.flatMap(({ start, end }) => [start, end]))].sort((a, b) => a - b);
  const steps: Step[] = [];
  let running: Session[] = [];
  let next = 0;
  for (const [index, start] of edges.entries()) {
    const begun: Session[] = [];
    while (coming[next]?.start === start) begun.push(coming[next++]!);
    running = [...running, ...begun].filter(({ end }) => end > start);
    const seats = running.reduce((sum, session) => sum + (session.seats ?? Infinity), 0);
    if (seats > 0) steps.push({ start, end: edges[index + 1]!, seats, sessions: running, queueMs: 0 });
  }
  return steps;
}

/** The place of the first step that has not ended. */
export function firstOpen(steps: readonly Step[], now: number): number {
  let low = 0;
  for (let high = steps.length; low < high;) {
    const middle = (low + high) >> 1;
    if (steps[middle]!.end > now) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** How long before a class a node gets its signal. By default there is time to see it fail and to boot another. */
export function leadMs({ wakeAhead }: Pick<PoolSettings, "wakeAhead">, bootMs: number): number {
  return wakeAhead === undefined ? 2 * bootMs + BOOT_SLACK_MS : Math.max(wakeAhead, bootMs);
}

export function longestLeadMs(settings: Pick<PoolSettings, "wakeAhead">, members: readonly Member[]): number {
  let slowest = 0;
  for (const { bootMs } of members) slowest = Math.max(slowest, bootMs);
  return leadMs(settings, slowest);
}

interface Queuer {
  settings: PoolSettings;
  members: readonly Member[];
  steps: readonly Step[] | undefined;
}

/** Sets `queueMs` for pools whose wakes stand in one queue, by filling that queue backwards from each deadline. */
export function allowForStagger(pools: readonly Queuer[], staggerMs: number): void {
  const rises = pools.flatMap(({ settings, members, steps = [] }) => {
    const lead = longestLeadMs(settings, members);
    const smallest = members.reduce((least, { seats }) => Math.min(least, seats), Infinity);
    return steps.map((step, index) => {
      const before = steps[index - 1];
      const missing = step.seats - (before?.end === step.start ? before.seats : 0);
      const wakes = missing > 0 ? Math.min(members.length, Math.ceil(missing / smallest)) : 0;
      return { step, deadline: step.start - lead, wakes };
    });
  });
  let takenFrom = Infinity;
  for (const { step, deadline, wakes } of rises.sort((a, b) => b.deadline - a.deadline)) {
    if (wakes > 0) takenFrom = Math.min(deadline, takenFrom - staggerMs) - (wakes - 1) * staggerMs;
    step.queueMs = wakes > 0 ? deadline - takenFrom : 0;
  }
}
