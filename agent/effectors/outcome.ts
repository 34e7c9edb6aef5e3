import type { Action, CommandResult } from "../../shared/action.ts";

/** What the effector is asked. It holds names only: what they stand for comes from the effector's own config. */
export interface Order {
  action: Action;
  automatic: boolean;
  /** The service was stopped by a rule, not by a person, so a rule may start it. */
  resumes: boolean;
}

export type Outcome = Omit<CommandResult, "key">;

export function outcome(status: Outcome["status"], reason: string, output = ""): Outcome {
  return { status, reason, output };
}
