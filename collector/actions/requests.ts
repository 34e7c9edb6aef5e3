import { type AnyAction, describeAction, type Step } from "../../shared/action.ts";
import { Refusal } from "../../shared/refusal.ts";
import { callOff, objectionTo } from "./admit.ts";
import { refuse } from "./checks.ts";
import type { Gate } from "./gate.ts";
import { newJob, personsJob, stepsOf, type Job, type Person } from "./job.ts";
import { actionsIn } from "./kinds/list.ts";
import type { ActionJson } from "./record.ts";
import { Effects, Turn } from "./turn.ts";
import type { GateNode, Moment } from "./world.ts";

/** A person's request. It returns the ids of the log entries, which `decide` fills in. */
export function request(
  gate: Gate,
  moment: Moment,
  nodes: readonly GateNode[],
  action: AnyAction,
  person: Person,
): string[] {
  const turn = gate.turn(moment);
  const jobs = nodes.map((node) => {
    const job = personsJob(gate.newKey(), node, action, person);
    job.entry = turn.newEntry(job, action);
    gate.jobs.add(job);
    return job;
  });
  gate.undecided.add({ action, person, wall: moment.wall }, jobs);
  return jobs.map(({ entry }) => entry!.id);
}

/** What some jobs would meet now, one after another. It changes nothing, and its entries are not in the log. */
function rehearse(gate: Gate, moment: Moment, jobs: readonly Job[]): ActionJson[] {
  const turn = new Turn(moment, new Effects(), () => "");
  const going: Job[] = [];
  gate.budgets.newTurn(true);
  const entries = jobs.map((job): ActionJson => {
    const actions = actionsIn(stepsOf(job));
    const objection = objectionTo(gate, turn, job);
    const entry = turn.newEntry(job, actions[0]!);
    if (objection?.outcome === "refused") return { ...entry, ...objection };
    if (objection)
      return { ...entry, outcome: "proposed", code: objection.code, reason: `would wait: ${objection.reason}` };
    going.push(job);
    gate.flights.add(job, actions);
    const reason = `would ${actions.map(describeAction).join(", then ")} now`;
    return { ...entry, outcome: "proposed", code: "dry-run", reason };
  });
  for (const job of going) gate.flights.remove(job);
  return entries;
}

/** What a request would meet now. */
export function preview(
  gate: Gate,
  moment: Moment,
  nodes: readonly GateNode[],
  action: AnyAction,
  person: Person,
): ActionJson[] {
  const jobs = nodes.map((node) => personsJob(gate.newKey(), node, action, person));
  return rehearse(gate, moment, jobs);
}

/** What a rule at the level `act` would ask for. Its steps are not all `notify`. */
export interface RuleWish {
  rule: string;
  node: GateNode;
  steps: Step[];
}

/** What rules' alerts would meet if they fired now. */
export function foresee(gate: Gate, moment: Moment, wishes: readonly RuleWish[]): ActionJson[] {
  const jobs = wishes.map(({ rule, node, steps }) => {
    const alert = { key: "", rule, firedAt: moment.wall, message: "", evidence: [] };
    const cause = { ...alert, level: "act", confirmed: true } as const;
    return newJob({ id: gate.newKey(), node: node.id, nodeName: node.name, plan: { steps, escalation: [] }, cause });
  });
  return rehearse(gate, moment, jobs);
}

/** The entry of a job that can still be turned down: it has not begun, or waits for workload managers. */
export function openEntryOf({ entry, flight }: Job): ActionJson | undefined {
  if (!flight) return entry;
  return flight.phase === "managers" ? flight.entries[flight.index] : undefined;
}

/** The jobs of some log entries. One id that does not fit refuses them all, so that a slip never acts on a part. */
function jobsOf(gate: Gate, ids: readonly string[], fits: (entry: ActionJson) => boolean, fault: string): Job[] {
  const open = new Map<string, Job>();
  for (const job of gate.jobs.all()) {
    const entry = openEntryOf(job);
    if (entry && fits(entry)) open.set(entry.id, job);
  }
  return [...new Set(ids)].map((id) => {
    const job = open.get(id);
    if (!job) throw new Refusal(`action ${id} ${fault}; \`wakeherd actions --open\` lists those that are`);
    return job;
  });
}

function proposals(gate: Gate, ids: readonly string[]): Job[] {
  return jobsOf(gate, ids, ({ outcome }) => outcome === "proposed", "is not waiting for approval");
}

/** What proposals would meet if they were approved now. */
export function previewApproval(gate: Gate, moment: Moment, ids: readonly string[], person: Person): ActionJson[] {
  const approved = proposals(gate, ids).map((job) => ({ ...job, person }));
  return rehearse(gate, moment, approved);
}

export function approve(gate: Gate, moment: Moment, ids: readonly string[], person: Person): void {
  const turn = gate.turn(moment);
  const jobs = proposals(gate, ids);
  for (const job of jobs) {
    job.person = person;
    gate.undecided.addApproved(job);
    job.entry!.by = `rule ${job.cause!.rule}, approved by ${person.name}`;
    turn.note(job, job.entry!, { outcome: "pending", code: "approved", reason: `${person.name} approved it` });
  }
  gate.jobs.wake(jobs);
}

/** Turns down a proposal, or calls off what is still waiting. The rule asks again only in its alert's next episode. */
export function reject(gate: Gate, moment: Moment, ids: readonly string[], by: string, reason: string): void {
  const turn = gate.turn(moment);
  const jobs = jobsOf(gate, ids, () => true, "is not proposed or waiting");
  const note = refuse("rejected", `${by} rejected it${reason && `: ${reason}`}`);
  for (const job of jobs) {
    if (job.flight) job.flight.calledOff = note;
    else callOff(turn, job, note);
  }
  gate.jobs.wake(jobs);
}
