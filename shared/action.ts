/** Something that a node's agent can be told to do, if the node's own config allows it. */
export type Action =
  | { type: "restart" | "start" | "stop"; service: string }
  | { type: "reboot" }
  | { type: "run"; command: string };

/** What a rule does about an alert. `notify` tells a person. */
export type Step = Action | { type: "notify" };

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
