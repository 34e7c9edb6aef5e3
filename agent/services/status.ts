import type { ServiceState } from "../../shared/facts/services.ts";

export interface ServiceStatus {
  /** `undefined` when it cannot be told, and then `problem` says why. */
  state: ServiceState | undefined;
  problem?: string;
  /** Changes each time the service is started; empty if no start is known. */
  run: string;
  /** When that run began, by `monotonicMs`. */
  startedAt: number;
}

/** The kernel's monotonic clock, which systemd's timestamps also use. */
export function monotonicMs(): number {
  return Number(process.hrtime.bigint() / 1000n) / 1000;
}

export function unknownStatus(problem: string): ServiceStatus {
  return { state: undefined, problem, run: "", startedAt: -Infinity };
}
