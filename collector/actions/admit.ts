import { type AnyAction, describeAction, isEmergency, targetKey } from "../../shared/action.ts";
import { formatDuration } from "../../shared/duration.ts";
import { waitBeforeTry } from "../../shared/tries.ts";
import * as checks from "./checks.ts";
import { firstObjection, refuse, wait, type Ask, type Check, type Ground } from "./checks.ts";
import { stepsOf, type Job } from "./job.ts";
import { actionsIn, servicesIn } from "./kinds/list.ts";
import { watchForStuck } from "./stuck.ts";
import type { Note, Turn } from "./turn.ts";
import { isStopped } from "./world.ts";

const UNCONFIRMED = wait("unconfirmed", "no fresh data confirms the alert");

/** The name under which the try book remembers that a step was escalated to. */
export function escalationKey(action: AnyAction): string {
  return `escalation ${describeAction(action)}`;
}

function waitsOf({ ground, turn, node }: Ask, actions: readonly AnyAction[]): (number | "used-up")[] {
  const { tries, config } = ground;
  return actions.map((action) => waitBeforeTry(tries.of(node.id, targetKey(action), turn.now), turn.now, config.tries));
}

const usedUp: Check = (ask) => {
  const { ground, turn, job, node, actions } = ask;
  if (!job.cause) return undefined;
  const { perHour } = ground.config.tries;
  if (job.stage === 0) {
    const spent = job.tries >= perHour || waitsOf(ask, actions).includes("used-up");
    return spent ? refuse("tries-used-up", `its tries are used up (at most ${perHour} an hour)`) : undefined;
  }
  // A fault that comes back after each reboot is a new episode each time, and must still move on to a person.
  const planned = new Set(actionsIn(job.plan.steps).map(targetKey));
  const further = actions.filter((action) => !planned.has(targetKey(action)));
  const spent =
    actions.some((action) => ground.tries.of(node.id, escalationKey(action), turn.now).length > 0) ||
    waitsOf(ask, further).includes("used-up");
  return spent ? refuse("tries-used-up", "it has been tried within the last hour") : undefined;
};

/** The agent refuses to restart what an administrator stopped, but it cannot know what a reboot is meant to mend. */
const stoppedOnPurpose: Check = ({ ground, job, node }) => {
  const repairs = job.stage === 0 || job.person ? [] : actionsIn(job.plan.steps).filter(({ type }) => type !== "stop");
  const service = servicesIn(repairs).find((name) => isStopped(ground.world.service(node.id, name)));
  return service === undefined ? undefined : refuse("stopped", `${service} was stopped on purpose`);
};

const unapprovedProposal: Check = ({ job: { cause, person } }) =>
  cause?.level === "advise" && !person
    ? { outcome: "proposed", code: "proposed", reason: `waits for approval: ${cause.message}` }
    : undefined;

const backingOff = (ms: number): Note | undefined =>
  ms > 0 ? wait("backoff", `waits ${formatDuration(ms)} after the last try`) : undefined;

const backoff: Check = (ask) => {
  const { job, turn, actions } = ask;
  if (job.person) return undefined;
  const waits = waitsOf(ask, job.stage === 0 ? actions : []).filter((ms) => ms !== "used-up");
  const ms = Math.max(actions.some(isEmergency) ? 0 : job.notBefore - turn.now, ...waits);
  return backingOff(ms);
};

/** Only a schedule's failures are in the try book. */
const failedLately: Check = (ask) => {
  const [ms = 0] = waitsOf(ask, ask.actions);
  if (ms === "used-up")
    return wait("tries-used-up", `it has failed ${ask.ground.config.tries.perHour} times in an hour`);
  return backingOff(ms);
};

const { untouchable, impossible, paused, silenced, storm, notUp, busy, starting } = checks;
const { unswitchable, crowded, overBudget, dryRun, unjournalled, staggered } = checks;
const ROOM = [crowded, overBudget, dryRun, unjournalled, staggered];

/**
 * Every check, in order. For an automatic action the holds come before the count of tries, so that nothing escalates
 * while it is held. A proposal is made whatever the holds, since the person who approves it passes most of them.
 */
const ORDER = {
  act: [
    untouchable,
    paused,
    silenced,
    storm,
    notUp,
    impossible,
    busy,
    unswitchable,
    usedUp,
    stoppedOnPurpose,
    starting,
    backoff,
    ...ROOM,
  ],
  advise: [untouchable, notUp, impossible, busy, usedUp, unapprovedProposal, paused, unswitchable, ...ROOM],
  person: [untouchable, paused, notUp, impossible, busy, unswitchable, ...ROOM],
  schedule: [untouchable, paused, silenced, storm, notUp, impossible, busy, unswitchable, failedLately, ...ROOM],
};

/** What keeps a job's next try from beginning now, if anything does. */
export function objectionTo(ground: Ground, turn: Turn, job: Job): Note | undefined {
  const node = ground.world.node(job.node);
  if (!node) return refuse("removed", "the node was removed");
  if (job.person && turn.now > job.person.until) {
    return refuse("lapsed", `it could not begin in time: ${job.entry?.reason ?? "it was held"}`);
  }
  const ask = { ground, turn, job, node, actions: actionsIn(stepsOf(job)) };
  if (!job.schedule) return firstObjection(ORDER[job.cause?.level ?? "person"], ask);
  if (job.schedule.lapse) return refuse("lapsed", job.schedule.lapse);
  const objection = firstObjection(ORDER.schedule, ask);
  return objection && wait(objection.code, objection.reason);
}

/** Logs an objection, unless the log already has it. A refusal ends a person's request and spends an approval. */
function log(turn: Turn, job: Job, objection: Note): void {
  const isRefusal = objection.outcome === "refused";
  if (job.entry ? job.entry.code === objection.code && !isRefusal : job.told.includes(objection.code)) return;
  const steps = stepsOf(job);
  const entry = job.entry ?? turn.newEntry(job, actionsIn(steps)[0] ?? steps[0]!);
  turn.note(job, entry, objection);
  job.entry = isRefusal ? undefined : entry;
  if (!isRefusal) return;
  if (!job.told.includes(objection.code)) job.told.push(objection.code);
  job.person = undefined;
  job.over ||= !job.cause;
}

/** Ends a job, with this note on whatever it had proposed or was waiting to do. */
export function callOff(turn: Turn, job: Job, note: Note): void {
  if (job.entry) log(turn, job, note);
  job.over = true;
  turn.save(job);
}

export function escalate(turn: Turn, job: Job): void {
  job.stage++;
  job.told = [];
  turn.save(job);
}

function tellPerson(turn: Turn, job: Job): void {
  const { plan, stage } = job;
  const tried = actionsIn(plan.steps).map(describeAction).join(", ");
  const why = stage === 0 || !tried ? "its rule asks for one" : `"${tried}" has not helped`;
  turn.tell(job, why);
  const note: Note = { outcome: "succeeded", code: "told", reason: `raised an alarm, because ${why}` };
  turn.note(job, turn.newEntry(job, { type: "notify" }), note);
  job.over = stage === 0 || stage >= plan.escalation.length;
  escalate(turn, job);
}

/** Takes a job that is not in flight as far as it can go, and says whether its next try may begin now. */
export function admit(ground: Ground, turn: Turn, job: Job): boolean {
  if (job.cause?.ended) {
    const reason = job.cause.ended === "resolved" ? "the cause cleared first" : "its alert was withdrawn";
    callOff(turn, job, refuse("lapsed", reason));
  }
  while (!job.over) {
    if (job.cause && (!job.cause.confirmed || ground.world.isRelabelling?.(job.node))) {
      if (job.entry?.outcome === "pending") log(turn, job, UNCONFIRMED);
      watchForStuck(ground, turn, job, UNCONFIRMED);
      return false;
    }
    if (turn.now < job.restUntil) return false;
    if (actionsIn(stepsOf(job)).length === 0) {
      tellPerson(turn, job);
      continue;
    }
    const objection = objectionTo(ground, turn, job);
    if (!objection) return true;
    const wasApproved = job.cause && job.person;
    log(turn, job, objection);
    watchForStuck(ground, turn, job, objection);
    const isDeadEnd = job.stage > 0 && ["not-offered", "collector-host"].includes(objection.code);
    if ((job.cause && objection.code === "tries-used-up") || isDeadEnd) escalate(turn, job);
    else if (!wasApproved || job.person) return false;
  }
  return false;
}
