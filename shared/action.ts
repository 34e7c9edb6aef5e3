/** Something that a node's agent can be told to do, if the node's own config allows it. */
export type Action =
  | { type: "restart" | "start" | "stop"; service: string }
  | { type: "reboot" }
  | { type: "run"; command: string };

/** What the collector does to a node from outside, with no help from its agent. */
export type PowerAction =
  /** `holdMs` keeps automatic shutdowns away from it for that long. */
  | { type: "wake"; holdMs?: number }
  /** Without `suspend`, the config chooses between sleep and power-off. */
  | { type: "shutdown"; emergency?: boolean; suspend?: boolean }
  | { type: "power-cycle" };

/** What the collector asks of a node's workload managers. */
export type CordonAction =
  /** A rule's is lifted when its alert resolves, unless `resume` is false. */
  { type: "cordon" | "drain"; reason?: string; resume?: boolean } | { type: "uncordon" };

export type AnyAction = Action | PowerAction | CordonAction;

/** What a rule does about an alert. `notify` tells a person. */
export type Step = AnyAction | { type: "notify" };

export function isPowerAction(step: Step): step is PowerAction {
  return step.type === "wake" || step.type === "shutdown" || step.type === "power-cycle";
}

export function isCordonAction(step: Step): step is CordonAction {
  return step.type === "cordon" || step.type === "drain" || step.type === "uncordon";
}

export function isEmergency(step: Step): boolean {
  return step.type === "shutdown" && step.emergency === true;
}

/** The service or named command that it is about, or else an empty text. */
export function targetOf(step: Step): string {
  return "service" in step ? step.service : "command" in step ? step.command : "";
}

/** Such as `restart nginx`. */
export function describeAction(step: Step): string {
  return "service" in step || "command" in step ? `${step.type} ${targetOf(step)}` : step.type;
}

/** Equal for actions on the same thing, such as restarts, starts and stops of one service. */
export function targetKey(action: AnyAction): string {
  return "service" in action ? `service ${action.service}` : describeAction(action);
}

export interface Plan {
  /** One try: run in order, each once the one before it is done. */
  steps: Step[];
  /** When the tries of `steps` are used up, these are tried in turn. */
  escalation: Step[];
}

export interface Command {
  /** An agent runs each key at most once, and answers a repeat with the first result. */
  key: string;
  action: Action;
  /** No person asked for it, so it must not undo what an administrator did on the node. */
  automatic: boolean;
}

export interface CommandResult {
  key: string;
  /**
   * `done`: carried out, though only monitoring can show that it helped. `running`: begun, with a result to follow.
   * `refused` and `expired` (it arrived late): nothing was done, and under this key nothing ever will be.
   */
  status: "done" | "running" | "failed" | "refused" | "expired";
  /** A sentence for the action log. */
  reason: string;
  /** The end of what a named command printed. */
  output: string;
}
