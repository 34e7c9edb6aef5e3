import { isPowerAction, type AnyAction } from "../../shared/action.ts";
import { formatDuration } from "../../shared/duration.ts";
import type { Ground } from "./checks.ts";
import type { Flight, Job } from "./job.ts";
import { onlySetsAside } from "./kinds/cordon.ts";
import { actionsIn, kindOf, servicesIn } from "./kinds/list.ts";
import type { Note, Turn } from "./turn.ts";
import { isStarting, type GateNode } from "./world.ts";

/** A service that says it is starting gets this much longer, so that one which is stuck does not wait for ever. */
const LONGEST_START_MS = 900_000;

/** One try in progress, and all that it rests on. */
export interface Trip {
  ground: Ground;
  turn: Turn;
  job: Job;
  flight: Flight;
  node: GateNode;
}

/** The services that some actions disturb: after a reboot, all of them have to start. */
function disturbed(node: GateNode, actions: readonly AnyAction[]): string[] {
  if (actions.some((action) => kindOf(action).power)) return node.offer.services.map(({ name }) => name);
  return servicesIn(actions);
}

/** How long after the last of some actions their cause may take to clear. */
export function patienceFor({ config }: Ground, node: GateNode, actions: readonly AnyAction[]): number {
  const starts = disturbed(node, actions).map((service): AnyAction => ({ type: "start", service }));
  const times = starts.map((action) => kindOf(action).patienceMs(action, node, config));
  return times.length > 0 ? Math.max(...times) : config.confirmWithin;
}

/** The outcome of a try whose steps are all done, or `undefined` while it is too early to say. */
export function verdictOn({ ground, turn, job, flight, node }: Trip): Note | undefined {
  const { world, config, budgets } = ground;
  const actions = actionsIn(flight.steps);
  const last = actions.at(-1)!;
  const kind = kindOf(last);
  const fail = (code: string, reason: string): Note => ({ outcome: "failed", code, reason });
  const succeed = (code: string, reason: string): Note => ({ outcome: "succeeded", code, reason });
  const brokenOff = fail("broken-off", "it was carried out, but another step of the same try went wrong");
  // No reading will come from a node that is off, and the switchboard has seen the effect itself.
  if (isPowerAction(last) || onlySetsAside(actions))
    return flight.broken ? brokenOff : succeed("confirmed", kind.effect(last));

  const patience = patienceFor(ground, node, actions);
  flight.deadline = Math.max(flight.deadline, flight.since + patience);
  if (disturbed(node, actions).some((name) => isStarting(world.service(node.id, name)))) {
    const longest = flight.since + patience + LONGEST_START_MS;
    flight.deadline = Math.max(flight.deadline, Math.min(longest, turn.now + config.confirmWithin));
  }
  const isLate = turn.now >= flight.deadline;
  const shows = kind.shows(last, node, world, flight);

  // A reading from before the command may still say "up", so a budget gets its share back only on a newer one.
  const isSeen = (name: string): boolean => (world.service(node.id, name)?.at ?? 0) >= flight.doneAt;
  const isSettled = isLate || !budgets.cover(node, actions) || disturbed(node, actions).every(isSeen);
  if (!isSettled) return undefined;
  if (flight.broken) return brokenOff;

  const waited = formatDuration(turn.now - flight.since);
  const { cause } = job;
  if (!cause) {
    if (shows) return succeed("confirmed", kind.effect(last));
    return isLate ? fail("no-effect", `after ${waited} nothing shows that ${kind.effect(last)}`) : undefined;
  }
  if (cause.ended === "resolved") return succeed("resolved", "the alert has resolved");
  if (cause.ended) {
    const reason = "it was carried out, but the alert was withdrawn before it could show whether that helped";
    return shows || isLate ? fail("withdrawn", reason) : undefined;
  }
  if (!isLate) return undefined;
  if (cause.confirmed) return fail("no-effect", `the alert is still firing after ${waited}`);
  return fail("no-data", `after ${waited} no fresh data shows that the cause is gone`);
}
