// What a try waits for from a node's workload managers: for a cordon, a drain or an uncordon, or before the machine is taken away.
import { isCordonAction, isEmergency, type AnyAction, type CordonAction } from "../../shared/action.ts";
import { formatDuration } from "../../shared/duration.ts";
import type { NodeId } from "../../shared/node.ts";
import { ENABLED, type Wish } from "../pools/moves.ts";
import * as checks from "./checks.ts";
import { firstObjection, refuse, wait, type Ground } from "./checks.ts";
import { hasLapsed } from "./cordons.ts";
import type { Job } from "./job.ts";
import { actionsIn, kindOf } from "./kinds/list.ts";
import { termsOf } from "./switchboard.ts";
import type { Note } from "./turn.ts";
import type { Trip } from "./verdict.ts";

const TELL_AFTER_MS = 3_600_000;

/** A pool has drained its node before it asks. */
function drainsFirst({ schedule }: Job, action: AnyAction): boolean {
  const { power, restores } = kindOf(action);
  return power && !restores && !schedule && !isEmergency(action);
}

function powerWish(job: Job, { type }: AnyAction): Wish {
  return {
    state: job.person?.noDrain ? "jobless" : "drained",
    reason: `drained for a ${type} by ${termsOf(job).by}`,
    of: "power",
  };
}

/** What the gate asks of a node's managers. A pause keeps a node cordoned, and stops moving its work. */
export function wishOf({ cordons, flights, pause }: Ground, node: NodeId): Wish | undefined {
  let power: Wish | undefined;
  for (const job of flights.on(node) ?? []) {
    const { steps, index } = job.flight!;
    const step = steps[index];
    if (step && step.type !== "notify" && drainsFirst(job, step)) power = powerWish(job, step);
  }
  const all = cordons.on(node);
  if (all.length === 0) return power;
  const drains = power?.state === "drained" || all.some((cordon) => cordon.drains && (!pause || cordon.force));
  const words = all.map(
    ({ drains: isDrain, by, reason }) => `${isDrain ? "drained" : "cordoned"} by ${by}${reason && `: ${reason}`}`,
  );
  return { state: drains ? "drained" : "cordoned", reason: words.join("; "), of: "cordon" };
}

/**
 * What an action that takes the machine away has to wait for in its managers, if anything. Work cannot be moved off a
 * node that is down. But it may only be cut off from Wakeherd, so a job counts until its own manager has given it up.
 */
export function drainDelay({ ground, job, node }: Trip, action: AnyAction): Note | undefined {
  const isDown = node.state === "down";
  if (!drainsFirst(job, action) || node.state === "off" || (isDown && job.person?.force)) return undefined;
  const wish = powerWish(job, action);
  const delay = ground.world.managers?.().delay(node.name, isDown ? { ...wish, state: "jobless" } : wish);
  const what = isDown ? "the node is down, but may still be at work" : "waits for the node to be drained";
  return delay && wait(delay.code, `${what}: ${delay.reason}`);
}

/** Time has passed since the gate let it through, so it is asked afresh. */
function beforePower(trip: Trip, action: AnyAction): Note | undefined {
  const { turn, job, flight } = trip;
  const { cause, person } = job;
  const ask = { ...trip, actions: [action] };
  const delay = drainDelay(trip, action);
  if (!flight.ran && cause?.ended) return refuse("lapsed", "the cause cleared first");
  const hold = firstObjection([checks.untouchable, checks.paused, checks.silenced, checks.storm], ask);
  if (hold?.outcome === "refused") return hold;
  const isConfirmed = flight.ran || !cause || cause.confirmed;
  const unconfirmed = isConfirmed ? undefined : wait("unconfirmed", "no fresh data confirms the alert");
  const objection =
    delay ?? hold ?? unconfirmed ?? firstObjection([checks.notUp, checks.unswitchable, checks.overBudget], ask);
  if (objection?.outcome !== "pending") return objection;
  if (person && turn.now > person.until) return refuse("lapsed", `it could not begin in time: ${objection.reason}`);
  if (turn.now - flight.since >= TELL_AFTER_MS && !job.told.includes("undrained")) {
    job.told.push("undrained");
    turn.tell(job, `its ${action.type} has waited for ${formatDuration(TELL_AFTER_MS)}: ${objection.reason}`);
  }
  return objection;
}

function duringUncordon({ ground, job, node }: Trip): Note | undefined {
  const left = wishOf(ground, node.id);
  const delay = left
    ? { code: "cordoned", reason: `it is still ${left.reason}`, final: true }
    : ground.world.managers?.().delay(node.name, ENABLED);
  if (!delay?.final) return delay && wait(delay.code, delay.reason);
  // A rule has done all that it may, while a person has not got what they asked for.
  return { outcome: termsOf(job).automatic ? "succeeded" : "failed", code: delay.code, reason: delay.reason };
}

function duringCordon({ ground, job, node }: Trip, { type }: CordonAction): Note | undefined {
  const own = ground.cordons.of(job);
  if (!own) return { outcome: "failed", code: "uncordoned", reason: "the node was uncordoned first" };
  if (hasLapsed(own)) return refuse("lapsed", "the cause cleared first");
  const wish: Wish = { state: type === "drain" ? "drained" : "cordoned", reason: own.reason, of: "cordon" };
  const delay = ground.world.managers?.().delay(node.name, wish);
  const pause = delay && type === "drain" ? checks.paused({ ground, job }) : undefined;
  const cause = pause ?? delay;
  return cause && wait(cause.code, cause.reason);
}

/** Nothing once the try may go on. A note that is not `pending` ends the step. */
export function withManagers(trip: Trip, action: AnyAction): Note | undefined {
  const { ground, job, flight } = trip;
  if (flight.calledOff) return flight.calledOff;
  let note: Note | undefined;
  if (!isCordonAction(action)) note = beforePower(trip, action);
  else note = action.type === "uncordon" ? duringUncordon(trip) : duringCordon(trip, action);
  if (note) return note;
  // Other actions were let past while this one waited.
  const rest = actionsIn(flight.steps.slice(flight.index)).filter((each) => !isCordonAction(each));
  const other = ground.flights.inTheWayOf(job.node, rest, job);
  return other && checks.busyWith(other);
}
