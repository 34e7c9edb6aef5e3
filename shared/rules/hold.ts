import type { Alert } from "../alert.ts";
import type { Verdict } from "./verdict.ts";

/** How long after a restart a pending alert's data may take to return before its hold is broken. */
const RESUME_WITHIN_MS = 120_000;

/** Where one alert stands. Its times are monotonic. */
export interface Hold {
  readonly state: Alert["state"];
  readonly fired: boolean;
  /** While it is pending: since when the conditions have held. */
  readonly from?: number;
  /** The time that it had held before a restart, and until when that still counts. */
  readonly carried?: { readonly ms: number; readonly until: number };
}

const FIRING: Hold = { state: "firing", fired: true };
const FIRED_UNKNOWN: Hold = { state: "unknown", fired: true };
const BROKEN: Hold = { state: "unknown", fired: false };

/** An alert from before a restart. Nothing is known of it yet, and the time in between is no evidence. */
export function restoredHold(fired: boolean, heldMs: number | undefined, now: number): Hold {
  if (fired) return FIRED_UNKNOWN;
  return heldMs === undefined ? BROKEN : { ...BROKEN, carried: { ms: heldMs, until: now + RESUME_WITHIN_MS } };
}

export function heldMs({ from, carried }: Hold, now: number): number | undefined {
  if (from !== undefined) return now - from;
  return carried && now <= carried.until ? carried.ms : undefined;
}

/** Where an alert stands after a verdict, or nothing if there is no alert. `confirmedAt` is its newest sample's time. */
export function advance(
  hold: Hold | undefined,
  { holds, clears }: Verdict,
  forMs: number,
  now: number,
  confirmedAt: number,
): Hold | undefined {
  if (hold?.fired) {
    // Resolving while the conditions hold would only fire again on the next sample.
    if (holds === true) return FIRING;
    if (clears === true) return undefined;
    return holds === false && clears === false ? FIRING : FIRED_UNKNOWN;
  }
  if (holds === false) return undefined;
  if (holds === "unknown") return hold?.state === "pending" ? BROKEN : hold;
  const from = hold?.from ?? now - ((hold && heldMs(hold, now)) ?? 0);
  if (forMs === 0 || confirmedAt - from >= forMs) return FIRING;
  return hold?.state === "pending" ? hold : { state: "pending", fired: false, from };
}
