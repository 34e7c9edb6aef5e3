import { formatDuration } from "../../shared/duration.ts";
import type { WatchedStatus } from "../services/service-watch.ts";

export interface ServiceCase {
  name: string;
  verb: "restart" | "start" | "stop";
  status: WatchedStatus;
  startTimeMs: number;
  /** The checks that may be about the service. */
  checks: readonly { up: boolean | undefined; passedAt: number }[];
  now: number;
}

/** Why an automatic command must leave a service alone, by what only the agent knows. The effector checks the rest. */
export function reasonToHold({ name, verb, status, startTimeMs, checks, now }: ServiceCase): string | undefined {
  const { state, stop, startedAt } = status;
  if (state === undefined) return `The state of ${name} is not known (${status.problem}).`;
  if (stop && !stop.automatic) return `${name} was stopped on purpose; only a person starts it.`;
  if (stop && verb === "restart") return `${name} was stopped by a rule; only a start or a person undoes that.`;
  if (state === "starting" || state === "stopping") return `${name} is ${state}, and is not interrupted.`;
  // A process can run long before it answers. Once its checks have passed, a failure is no longer a slow start.
  const neverAnswered = checks.some(({ up, passedAt }) => up === false && passedAt < startedAt);
  if (verb === "restart" && state === "running" && neverAnswered && now - startedAt < startTimeMs) {
    return `${name} started ${formatDuration(now - startedAt)} ago, and has ${formatDuration(startTimeMs)} to answer.`;
  }
  return undefined;
}
