import {
  isCordonAction,
  isEmergency,
  isPowerAction,
  type Action,
  type AnyAction,
  type PowerAction,
} from "../../shared/action.ts";
import { formatDuration } from "../../shared/duration.ts";
import { firstObjection, notUp, paused, refuse, silenced, storm, unswitchable, untouchable } from "./checks.ts";
import { stepsOf, type Flight, type Job } from "./job.ts";
import { actionsIn, kindOf, serviceOf } from "./kinds/list.ts";
import { termsOf } from "./switchboard.ts";
import type { Note } from "./turn.ts";
import { drainDelay, withManagers } from "./vacate.ts";
import { verdictOn, type Trip } from "./verdict.ts";

/** A command that reaches its agent later than this after the decision has expired. */
const VALID_FOR_MS = 10_000;
const ASK_EVERY_MS = 2000;
/** A drain's reason changes with every unit of work that leaves, and each change is a line in the event log. */
const REWORD_EVERY_MS = 5000;
/** How long an agent may stay silent about a command, and how long a try waits between two steps while it is held. */
export const SILENCE_MS = 300_000;

/** `refused` and `expired` mean that nothing at all was carried out. */
export type Landing = "ran" | "refused" | "expired";

/** A phase either waits (`undefined`), has moved the flight on, or ends it. */
type Phase = (trip: Trip) => Landing | "on" | undefined;

export function newFlight(job: Job, now: number): Flight {
  const times = { since: now, deadline: now + SILENCE_MS, expiresAt: 0, askAt: 0, doneAt: 0 };
  const quiet = !job.entry && job.told.includes("agent-refused");
  const flags = { ran: false, broken: false, quiet };
  return { steps: stepsOf(job), index: 0, phase: "next", entries: [], key: "", boot: "", ...times, ...flags };
}

function enter({ ground, turn, job, flight }: Trip, phase: Flight["phase"], withinMs: number): "on" {
  ground.flights.setWithManagers(job, phase === "managers");
  turn.effects.handover ||= phase === "managers";
  Object.assign(flight, { phase, since: turn.now, deadline: turn.now + withinMs, answer: undefined });
  turn.save(job);
  return "on";
}

function nextStep(trip: Trip): "on" {
  trip.flight.index++;
  return enter(trip, "next", SILENCE_MS);
}

/** Notes on the entry of the step in hand, which is made when it is first needed. */
function note({ turn, job, flight }: Trip, what: Note): void {
  const step = flight.steps[flight.index]!;
  if (!flight.entries[flight.index]) {
    const waiting = step.type === "notify" ? undefined : job.entry;
    flight.entries[flight.index] = waiting
      ? { ...waiting, facts: job.cause?.evidence ?? [] }
      : turn.newEntry(job, step);
    if (waiting) job.entry = undefined;
  }
  if (flight.quiet) Object.assign(flight.entries[flight.index]!, what);
  else turn.note(job, flight.entries[flight.index]!, what);
}

/** Gives up on a try. A service that it stopped is still started again, if a later step was to do that, and an emergency shutdown still follows. */
function breakOff(trip: Trip, what: Note): "on" {
  const { flight } = trip;
  note(trip, what);
  // A stop that failed may have taken effect all the same, as when its agent ended meanwhile.
  const begun = flight.steps.slice(0, flight.index + Number(what.outcome === "failed"));
  const stopped = actionsIn(begun).filter(({ type }) => type === "stop");
  const mends = (action: AnyAction): boolean =>
    isEmergency(action) || (kindOf(action).restores && stopped.some((stop) => serviceOf(stop) === serviceOf(action)));
  const rest = actionsIn(flight.steps.slice(flight.index + 1)).filter(mends);
  flight.steps = [...flight.steps.slice(0, flight.index + 1), ...rest];
  flight.broken = true;
  return nextStep(trip);
}

const next: Phase = (trip) => {
  const { ground, turn, job, flight } = trip;
  const step = flight.steps[flight.index];
  if (!step) return enter(trip, "verdict", 0);
  if (step.type === "notify") {
    turn.tell(job, "its rule asks for one");
    note(trip, { outcome: "succeeded", code: "told", reason: "raised an alarm, because its rule asks for one" });
    return nextStep(trip);
  }
  if (flight.ran) {
    // The alert is not asked again: the earlier steps themselves may have cleared it or made it `unknown`.
    const holds = kindOf(step).restores ? [] : [silenced, storm];
    const hold = firstObjection([untouchable, paused, ...holds, notUp, unswitchable], { ...trip, actions: [step] });
    if (hold && turn.now > flight.deadline) return breakOff(trip, { ...hold, outcome: "refused" });
    if (hold && flight.entries[flight.index]?.code !== hold.code) note(trip, { ...hold, outcome: "pending" });
    if (hold) return undefined;
  }
  if (isCordonAction(step)) {
    ground.cordons.apply(job, step, turn.wall);
    Object.assign(flight, { ran: true, doneAt: turn.now });
  } else if (!drainDelay(trip, step)) return send(trip, step);
  flight.quiet = false;
  return enter(trip, "managers", 0);
};

function send(trip: Trip, step: AnyAction): "on" {
  const { ground, turn, flight, node } = trip;
  Object.assign(flight, { key: ground.newKey(), boot: node.machineBoot, expiresAt: turn.now + VALID_FOR_MS, askAt: 0 });
  note(trip, { outcome: "pending", code: "sent", reason: isPowerAction(step) ? "under way" : "sent to the agent" });
  return enter(trip, "sent", SILENCE_MS);
}

const managers: Phase = (trip) => {
  const { turn, job, flight } = trip;
  const action = flight.steps[flight.index] as AnyAction;
  const entry = flight.entries[flight.index];
  const what = withManagers(trip, action);
  if (what?.outcome === "pending") {
    if (entry?.code === what.code && (entry.reason === what.reason || turn.now < flight.askAt)) return undefined;
    note(trip, what);
    flight.askAt = turn.now + REWORD_EVERY_MS;
    return undefined;
  }
  if (!what && !isCordonAction(action)) return send(trip, action);
  if (!what || what.outcome === "succeeded") {
    note(trip, what ?? { outcome: "succeeded", code: "confirmed", reason: kindOf(action).effect(action) });
    return nextStep(trip);
  }
  turn.effects.handover = true;
  job.over ||= flight.calledOff !== undefined;
  flight.calledOff = undefined;
  if (flight.ran) return breakOff(trip, what);
  note(trip, what);
  return "refused";
};

/** Why the step in hand, though it has been let through, should no longer begin. */
export function secondThought(trip: Trip): string | undefined {
  const { job, flight } = trip;
  const stillCaused = flight.ran || !job.cause || (job.cause.confirmed && !job.cause.ended);
  if (!stillCaused) return "no fresh data confirms the alert";
  const holds = flight.ran ? [untouchable, paused] : [untouchable, paused, silenced, storm];
  return job.schedule?.lapse ?? firstObjection(holds, { ...trip, actions: actionsIn(flight.steps) })?.reason;
}

/** Sends the command, or repeats it. Once it is no longer wanted, a repeat only asks what became of it. */
function ask(trip: Trip, action: Action | PowerAction): void {
  const { turn, job, flight } = trip;
  const wanted = secondThought(trip) === undefined;
  const validForMs = wanted ? Math.max(0, Math.floor(flight.expiresAt - turn.now)) : 0;
  const [{ node }, { key }, terms] = [job, flight, termsOf(job)];
  if (isPowerAction(action)) turn.effects.switchings.push({ node, command: { key, action, terms }, validForMs });
  else turn.effects.sends.push({ node, command: { key, action, automatic: terms.automatic }, validForMs });
  flight.askAt = turn.now + ASK_EVERY_MS;
}

function carriedOut(trip: Trip, action: AnyAction, output: string | undefined): "on" {
  const { ground, turn, flight, node } = trip;
  Object.assign(flight, { ran: true, quiet: false, doneAt: turn.now });
  if (isPowerAction(action)) {
    note(trip, {
      outcome: "succeeded",
      code: "confirmed",
      reason: flight.answer!.reason || kindOf(action).effect(action),
    });
    return nextStep(trip);
  }
  note(trip, { outcome: "pending", code: "confirming", reason: "carried out; waits for monitoring to confirm it" });
  if (output) flight.entries[flight.index]!.output = output;
  const kind = kindOf(action);
  return kind.power ? enter(trip, "away", kind.patienceMs(action, node, ground.config)) : nextStep(trip);
}

const sent: Phase = (trip) => {
  const { ground, turn, job, flight, node } = trip;
  const action = flight.steps[flight.index] as Action | PowerAction;
  const { answer } = flight;
  // A node may go down before its answer gets out.
  const shown = action.type === "reboot" && kindOf(action).shows(action, node, ground.world, flight);
  if (answer?.status === "done" || (shown && !answer)) return carriedOut(trip, action, answer?.output);
  if (answer?.status === "expired") {
    note(trip, { outcome: "pending", code: "expired", reason: `not begun, so it is decided afresh: ${answer.reason}` });
    return flight.ran ? enter(trip, "next", SILENCE_MS) : "expired";
  }
  if (answer?.status === "refused") {
    const refusal = isPowerAction(action)
      ? refuse("unsafe", answer.reason)
      : refuse("agent-refused", `the agent refused: ${answer.reason}`);
    if (job.stage > 0) turn.tell(job, refusal.reason);
    if (flight.ran) return breakOff(trip, refusal);
    note(trip, refusal);
    return "refused";
  }
  if (answer || turn.now > flight.deadline) {
    Object.assign(flight, { ran: true, quiet: false, doneAt: turn.now });
    const silence = `the agent has not said what became of it for ${formatDuration(SILENCE_MS)}`;
    const entry = flight.entries[flight.index]!;
    if (answer?.output) entry.output = answer.output;
    return breakOff(trip, {
      outcome: "failed",
      code: answer ? "failed" : "no-answer",
      reason: answer?.reason ?? silence,
    });
  }
  if (turn.now >= flight.askAt) ask(trip, action);
  return undefined;
};

const away: Phase = (trip) => {
  const { ground, turn, flight, node } = trip;
  const action = flight.steps[flight.index] as AnyAction;
  if (kindOf(action).shows(action, node, ground.world, flight)) return nextStep(trip);
  if (turn.now <= flight.deadline) return undefined;
  const reason = `after ${formatDuration(turn.now - flight.since)} nothing shows that ${kindOf(action).effect(action)}`;
  return breakOff(trip, { outcome: "failed", code: "no-effect", reason });
};

const verdict: Phase = (trip) => {
  const outcome = verdictOn(trip);
  if (!outcome) return undefined;
  for (const entry of trip.flight.entries) if (entry.outcome === "pending") trip.turn.note(trip.job, entry, outcome);
  return "ran";
};

const phases: Record<Flight["phase"], Phase> = { next, managers, sent, away, verdict };

/** Takes a try as far as it can go now, and says how it ended if it has. */
export function fly(trip: Trip): Landing | undefined {
  for (;;) {
    const result = phases[trip.flight.phase](trip);
    if (result !== "on") return result;
  }
}
