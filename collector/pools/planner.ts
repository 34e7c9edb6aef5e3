import type { PoolSettings } from "./config.ts";
import { firstOpen, leadMs, longestLeadMs, type Step } from "./demand.ts";
import { claimForWork, keepRoomForWork, type Claims } from "./fitting.ts";
import { isBusy, type Waiting } from "./load.ts";
import { isReleased, type Cause, type Member } from "./member.ts";
import { inOrderOfUse } from "./order.ts";
import { Room } from "./room.ts";

/** How far ahead the planner looks. */
export const HORIZON_MS = 4 * 86_400_000;
/** A drain uses up its own budgets for a while. One that they have held for this long is given up. */
const LONGEST_DRAIN_MS = 900_000;

export type Policy = Pick<PoolSettings, "timetable" | "wakeAhead" | "idleAfter" | "shortestSleep" | "keepAwake">;

/** The pool needs the node. */
type Needed = "class" | "class-soon" | "keep-awake";
/** The pool does not need the node, and leaves it as it is. */
type Left = "barred" | "out-of-sight" | "spare" | "kept" | "no-timetable" | "idle" | "short-gap";

export interface Verdict {
  member: Member;
  want: "on" | "off" | "as-is";
  code: Needed | Left | "work" | "unneeded";
  /** With the code `work`: how work needs the node or keeps it. */
  cause: Cause | undefined;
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
  unplaced: Claims["unplaced"];
  /** The plan holds until then, unless a member changes. */
  nextAt: number;
}

/** Why a node that the pool does not need is left alone, however long that lasts. */
function standingCause(member: Member, blind: boolean): Left | undefined {
  if (member.barred) return "barred";
  if (member.power === "unsure" || member.power === "lost") return "out-of-sight";
  if (member.power === "waking") return "spare";
  if (member.power !== "on") return undefined;
  if (member.kept) return "kept";
  return blind ? "no-timetable" : undefined;
}

/** Why the work on a node keeps it on, whatever room there is elsewhere. */
function workCause(policy: Policy, { load, power, idleSince = Infinity }: Member, now: number): Cause | undefined {
  if (!load || power !== "on") return undefined;
  const drainingMs = now - idleSince - policy.idleAfter;
  const isDraining = drainingMs > 0 && drainingMs < LONGEST_DRAIN_MS;
  if (load.pin && !(isDraining && load.pin.code === "budget")) return load.pin;
  if (isBusy(load)) return { code: "requested", reason: `work requests ${Math.round(100 * load.share)}% of it` };
  // With a timetable, such work is drained outside classes. Without one, it is all that the pool is there for.
  if (load.work !== "unsized" || policy.timetable !== undefined) return undefined;
  return { code: "working", reason: "its workload manager has work on it" };
}

/** Work chooses first, and classes and `keepAwake` then count the nodes that it chose, so that none is woken twice over. */
function lineUp(
  policy: Policy,
  members: readonly Member[],
  waiting: readonly Waiting[],
  now: number,
): ReturnType<typeof inOrderOfUse> & Partial<Claims> & { room?: Room } {
  const line = inOrderOfUse(members, now);
  if (waiting.length === 0 && !members.some(({ load }) => load)) return line;
  const room = new Room(line.order.slice(0, line.usable));
  const served = policy.timetable === undefined ? waiting : waiting.filter(({ work }) => work.requests);
  const claims = claimForWork(room, served);
  return { ...(claims.claimed.size > 0 ? inOrderOfUse(members, now, claims.claimed) : line), ...claims, room };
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
  waiting: readonly Waiting[] = [],
): Plan {
  const { order, usable, room, claimed, unplaced = [] } = lineUp(policy, members, waiting, now);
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

    const verdict = (want: Verdict["want"], code: Verdict["code"], idleSince?: number, cause?: Cause): Verdict => ({
      member,
      want,
      code,
      cause,
      step,
      wakeAt,
      idleSince,
    });
    if (wakeAt <= now) return verdict("on", step === running ? "class" : "class-soon");
    const claim = claimed?.get(member);
    if (claim) return verdict("on", "work", undefined, claim);
    if (rank < Math.min(policy.keepAwake, usable)) return verdict("on", "keep-awake");

    const left = standingCause(member, steps === undefined);
    const cause = left && left !== "kept" ? undefined : workCause(policy, member, now);
    if (cause) return verdict("as-is", "work", undefined, cause);
    if (left) return verdict("as-is", left);
    if (member.power !== "on") return verdict("off", "unneeded");

    const idleSince = Math.min(member.idleSince ?? now, now);
    const offAt = idleSince + (isReleased(member) ? 0 : policy.idleAfter);
    // By the slowest node's lead, since once this one is off any other may be woken in its place.
    if (dueAt - longestLead - Math.max(offAt, now) < policy.shortestSleep) {
      return verdict("as-is", "short-gap", idleSince);
    }
    if (offAt <= now) return verdict("off", "unneeded", idleSince);
    nextAt = Math.min(nextAt, offAt);
    return verdict("as-is", "idle", idleSince);
  });
  if (room) keepRoomForWork(room, verdicts);
  return { verdicts, step: running, unplaced, nextAt };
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
