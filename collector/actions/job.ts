import type { AnyAction, CommandResult, Plan, Step } from "../../shared/action.ts";
import type { AlertEnding, Evidence } from "../../shared/alert.ts";
import type { NodeId } from "../../shared/node.ts";
import type { Before } from "./kinds/kind.ts";
import type { ActionJson } from "./record.ts";

/** One episode of an alert. */
export interface Cause {
  key: string;
  rule: string;
  firedAt: number | undefined;
  level: "advise" | "act";
  message: string;
  evidence: readonly Evidence[];
  /** Fresh data says that it is firing. An alert that is `unknown`, or only restored, is not confirmed. */
  confirmed: boolean;
  ended?: AlertEnding;
}

/** Who asked for an action, or approved one try of a proposal. */
export interface Person {
  name: string;
  /** It passes the pause and the budgets. */
  force: boolean;
  /** A shutdown or reboot waits for no work but a job. */
  noDrain?: boolean;
  /** It lapses if it has not begun by then. */
  until: number;
}

/** A controller's standing wish, such as a pool's. It waits out whatever would refuse a rule or a person. */
export interface Schedule {
  by: string;
  reason: string;
  /** Why it is no longer wanted. */
  lapse?: string;
}

/** One try, from just before its first command is sent until its outcome is known. */
export interface Flight extends Before {
  steps: Step[];
  /** The step in hand. */
  index: number;
  /**
   * `next`: it is to be sent. `managers`: the node's workload managers are awaited. `sent`: its result is. `away`: its
   * node is. `verdict`: all steps are done.
   */
  phase: "next" | "managers" | "sent" | "away" | "verdict";
  /** When the phase began, and when it has taken too long. */
  since: number;
  deadline: number;
  /** The log entries of the steps so far. Those of finished steps stay pending until the verdict. */
  entries: ActionJson[];
  key: string;
  /** The agent will not begin the command after this. */
  expiresAt: number;
  askAt: number;
  answer?: CommandResult;
  /** A person has ended its wait for the workload managers. */
  calledOff?: Pick<ActionJson, "outcome" | "code" | "reason">;
  /** Something was carried out, or may have been, so that this counts as a try. */
  ran: boolean;
  /** A step went wrong. All that is left to do is to start what earlier steps stopped. */
  broken: boolean;
  /** It asks again after the agent's refusal, and is logged only if the answer is another. */
  quiet: boolean;
}

/** A wish to act on one node, from a rule's alert, a person or a schedule. Plain JSON, which the journal stores as it is. */
export interface Job {
  id: string;
  node: NodeId;
  nodeName: string;
  plan: Plan;
  cause?: Cause;
  person?: Person;
  schedule?: Schedule;
  /** 0 is the plan's steps; 1 and up are its escalation. */
  stage: number;
  /** The tries of the plan's steps in this episode, which may last longer than the hour that the try book covers. */
  tries: number;
  /** Until then, another try on the same target still has time to show its effect. */
  notBefore: number;
  /** The calm after an agent's refusal or an expired command, in which the job is not looked at. */
  restUntil: number;
  /** What a broken try may have stopped and not started again. The job is kept until that is known to be over. */
  leftStopped?: { services: string[]; told: boolean };
  stuck?: { since: number; told: boolean };
  /** The log entry of the next try, while that is proposed or waits. */
  entry?: ActionJson;
  /** The refusals that have been logged since the last try. */
  told: string[];
  flight?: Flight;
  /** Nothing more will be tried. A rule's job is kept until its alert ends, so that it does not begin afresh. */
  over: boolean;
}

export function newJob(what: Pick<Job, "id" | "node" | "nodeName" | "plan" | "cause" | "person" | "schedule">): Job {
  return { stage: 0, tries: 0, notBefore: 0, restUntil: 0, told: [], over: false, ...what };
}

export function personsJob(id: string, node: { id: NodeId; name: string }, action: AnyAction, person: Person): Job {
  return newJob({ id, node: node.id, nodeName: node.name, plan: { steps: [action], escalation: [] }, person });
}

/** The steps of a job's next try. Past the end of the escalation, a person is told. */
export function stepsOf({ plan, stage }: Job): Step[] {
  return stage === 0 ? plan.steps : [plan.escalation[stage - 1] ?? { type: "notify" }];
}
