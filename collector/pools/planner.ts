import type { PoolSettings } from "./config.ts";
import { firstOpen, leadMs, longestLeadMs, type Step } from "./demand.ts";
import type { Member } from "./member.ts";

/** How far ahead the planner looks. */
export const HORIZON_MS = 4 * 86_400_000;

export type Policy = Pick<PoolSettings, "timetable" | "wakeAhead" | "idleAfter" | "shortestSleep" | "keepAwake">;

/** The pool needs the node. */
type Needed = "class" | "class-soon" | "keep-awake";
/** The pool does not need the node, and leaves it as it is. */
type Left = "barred" | "out-of-sight" | "spare" | "kept" | "working" | "no-timetable" | "idle" | "short-gap";

export interface Verdict {
  member: Member;
  want: "on" | "off" | "as-is";
  code: Needed | Left | "unneeded";
  /** The first step that needs it, now or later. */
  step: Step | undefined;
  /** When it must be woken for that step. */
  wakeAt: number;
  /** To be given back with the member next time. */
  idleSince: number | undefined;
}

export interface Plan {
  /** In the order in which the pool would use its nodes. */
  verdicts: Verdict[];
  /** The step that is running. */
  step: Step | undefined;
  /** The plan holds until then, unless a member changes. */
  nextAt: number;
}

const UNUSABLE = 10;

/**
 * Nodes that stay on anyway are used first, then those in use already, so that nothing is switched without need. One
 * that is out of sight comes after all that are seen to be on: it saves a wake, but never sends another to sleep.
 * One that is down or lost may only have had its power cut, so it gets a try before any that has failed one.
 */
function tier({ power, barred, kept, working, idleSince, lateAt, lastResort }: Member, now: number): number {
  if (barred) return UNUSABLE;
  if (lastResort) return lastResort.code === "down" ? 8 : 9;
  if (power === "lost") return 8;
  if (power === "on") return kept ? 0 : working ? 1 : idleSince === undefined ? 2 : 3;
  if (power === "unsure") return 4;
  if (power === "waking") return now < lateAt ? 5 : 9;
  return power === "off" ? 6 : 7;
}

function inOrderOfUse(members: readonly Member[], now: number): { order: Member[]; usable: number } {
  const tiers = Array.from({ length: UNUSABLE + 1 }, (): Member[] => []);
  for (const member of members) tiers[tier(member, now)]!.push(member);
  const order = ([] as Member[]).concat(...tiers.map((peers) => peers.sort((a, b) => a.usedMs - b.usedMs)));
  return { order, usable: members.length - tiers[UNUSABLE]!.length };
}

/** Why a node that the pool does not need is left alone, however long that lasts. */
function standingCause(policy: Policy, member: Member, blind: boolean): Left | undefined {
  if (member.barred) return "barred";
  if (member.power === "unsure" || member.power === "lost") return "out-of-sight";
  if (member.power === "waking") return "spare";
  if (member.power !== "on") return undefined;
  if (member.kept) return "kept";
  // With a timetable, work outside classes is drained. Without one, work is all that the pool is there for.
  if (member.working && policy.timetable === undefined) return "working";
  return blind ? "no-timetable" : undefined;
}

/**
 * Says what each node of a pool should be now, and why. It works from the present alone, so a restart, a missed turn
 * or a change of the clocks is no special case. Without `steps` the timetable is unknown, which is not "no classes".
 */
export function planPool(
  policy: Policy,
  members: readonly Member[],
  steps: readonly Step[] | undefined,
  now: number,
): Plan {
  const { order, usable } = inOrderOfUse(members, now);
  const longestLead = longestLeadMs(policy, members);
  const coming = steps ?? [];
  let place = firstOpen(coming, now);
  const first = coming[place];
  const running = first && first.start <= now ? first : undefined;
  let nextAt = Math.min(running?.end ?? first?.start ?? Infinity, now + HORIZON_MS / 2);
  let seatsBefore = 0;

  const verdicts = order.map((member, rank): Verdict => {
    // Each step takes nodes from the front of the order, so a node's first step is the first that those before it leave short.
    let step = rank < usable ? coming[place] : undefined;
    while (step && step.start < now + HORIZON_MS && step.seats <= seatsBefore) step = coming[++place];
    if (step && step.start >= now + HORIZON_MS) step = undefined;
    seatsBefore += member.seats;

    const dueAt = step ? step.start - step.queueMs : Infinity;
    const wakeAt = dueAt - leadMs(policy, member.bootMs);
    if (wakeAt > now) nextAt = Math.min(nextAt, wakeAt);
    if (member.power === "waking" && member.lateAt > now) nextAt = Math.min(nextAt, member.lateAt);

    let need: Needed | undefined;
    if (wakeAt <= now) need = step === running ? "class" : "class-soon";
    else if (rank < Math.min(policy.keepAwake, usable)) need = "keep-awake";
    if (need) return { member, want: "on", code: need, step, wakeAt, idleSince: undefined };

    const cause = standingCause(policy, member, steps === undefined);
    if (cause) return { member, want: "as-is", code: cause, step, wakeAt, idleSince: undefined };
    if (member.power !== "on") return { member, want: "off", code: "unneeded", step, wakeAt, idleSince: undefined };

    const idleSince = Math.min(member.idleSince ?? now, now);
    const offAt = idleSince + policy.idleAfter;
    // By the slowest node's lead, since once this one is off any other may be woken in its place.
    if (dueAt - longestLead - Math.max(offAt, now) < policy.shortestSleep) {
      return { member, want: "as-is", code: "short-gap", step, wakeAt, idleSince };
    }
    if (offAt <= now) return { member, want: "off", code: "unneeded", step, wakeAt, idleSince };
    nextAt = Math.min(nextAt, offAt);
    return { member, want: "as-is", code: "idle", step, wakeAt, idleSince };
  });
  return { verdicts, step: running, nextAt };
}

/** How many seats the running step lacks. A step for every node does not ask for those that are out of service. */
export function missingSeats({ verdicts, step }: Plan): number {
  if (!step) return 0;
  let ready = 0;
  let all = 0;
  for (const { member } of verdicts) {
    if (member.barred && member.barred.code !== "unwakeable") continue;
    all += member.seats;
    if (!member.lastResort && (member.power === "on" || member.power === "unsure")) ready += member.seats;
  }
  return Math.max(0, (step.seats === Infinity ? all : step.seats) - ready);
}
