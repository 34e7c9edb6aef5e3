import { isPowerAction, targetKey } from "../../shared/action.ts";
import { escalate, escalationKey } from "./admit.ts";
import type { Ground } from "./checks.ts";
import { collide } from "./flights.ts";
import type { Landing } from "./fly.ts";
import { stepsOf, type Job } from "./job.ts";
import { onlySetsAside } from "./kinds/cordon.ts";
import { actionsIn } from "./kinds/list.ts";
import { stoppedForAWhile } from "./left-stopped.ts";
import { watchForStuck } from "./stuck.ts";
import type { Turn } from "./turn.ts";
import { patienceFor } from "./verdict.ts";

/** The calm before an agent that refused is asked again. */
const ASK_AGAIN_MS = 30_000;
const SEND_AGAIN_MS = 1000;

/** Books a try that has ended, for its own job and for the `others` on its node. */
export function land(ground: Ground, turn: Turn, job: Job, landing: Landing, others: Iterable<Job>): void {
  const flight = job.flight!;
  job.flight = undefined;
  if (landing === "refused") watchForStuck(ground, turn, job, flight.entries[flight.index]!);
  else job.stuck = undefined;
  const services = flight.broken && job.stage === 0 ? stoppedForAWhile(job) : [];
  if (services.length > 0) job.leftStopped ??= { services, told: false };
  turn.save(job);
  if (landing === "expired") {
    if (!flight.quiet) job.entry = flight.entries[flight.index];
    job.restUntil = turn.now + SEND_AGAIN_MS;
    return;
  }
  job.person = undefined;
  job.over ||= !job.cause;
  const actions = actionsIn(flight.steps);
  if (job.schedule && (landing === "refused" || flight.broken)) {
    for (const action of actions) ground.tries.add(job.node, targetKey(action), turn.now, turn.now);
  }
  if (landing === "refused") {
    job.restUntil = turn.now + ASK_AGAIN_MS;
    job.told = ["agent-refused"];
    return;
  }

  // Another rule's alert about the same fault may be slower to clear, and must not cut this try's time short.
  const node = ground.world.node(job.node);
  for (const other of others) {
    if (!node || other.cause?.key === job.cause?.key) continue;
    if (!actionsIn(stepsOf(other)).some((wanted) => actions.some((done) => collide(wanted, done)))) continue;
    other.notBefore = Math.max(other.notBefore, flight.since + patienceFor(ground, node, actions));
    turn.save(other);
  }

  // A person's own restarts, as while looking into a fault, leave the automatic tries as they were.
  if (!job.cause) return;
  const keys = [...actions.map(targetKey), ...(job.stage > 0 ? actions.map(escalationKey) : [])];
  for (const key of new Set(keys)) ground.tries.add(job.node, key, turn.now, turn.now);
  // The alert may outlast the switch by a moment, and that the node is now off, or on, is no news.
  job.told = actions.some(isPowerAction) ? ["wrong-state"] : [];
  // An alert stays open while its node is off, so one episode can see any number of shutdowns that worked.
  if (job.stage === 0 && actions.at(-1)?.type === "shutdown" && !flight.broken) job.tries = 0;
  else if (job.stage === 0 && onlySetsAside(actions)) job.over = true;
  else if (job.stage === 0) job.tries++;
  else escalate(turn, job);
}
