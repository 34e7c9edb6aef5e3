import type { NotifyConfig } from "./config.ts";
import { DeliveryFailure } from "./failure.ts";

/** A mistaken Retry-After must not switch a receiver off for days. */
const LONGEST_RETRY_AFTER_MS = 3_600_000;

/** Runs one try under a deadline, and gives its failure rather than throwing it. */
export async function attempt<Result>(
  send: (signal: AbortSignal) => Promise<Result>,
  timeoutMs: number,
  stop: AbortSignal,
): Promise<Result | DeliveryFailure> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, timeoutMs);
  stop.addEventListener("abort", abort);
  try {
    return await send(controller.signal);
  } catch (error) {
    if (controller.signal.aborted) return new DeliveryFailure("it did not answer in time");
    if (error instanceof DeliveryFailure) return error;
    // Its message could quote a secret.
    return new DeliveryFailure(`sending broke with ${error instanceof Error ? error.name : "an error"}`, true);
  } finally {
    clearTimeout(timer);
    stop.removeEventListener("abort", abort);
  }
}

/** The wait after the given number of failures in a row. */
export function retryDelay({ first, longest }: NotifyConfig["retry"], failures: number, retryAfterMs: number): number {
  return Math.max(Math.min(first * 2 ** (failures - 1), longest), Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS));
}
