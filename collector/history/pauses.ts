import { performance } from "node:perf_hooks";

const SHORT_MS = 1;
/** Between steps of 4 ms it leaves up to a tenth of the time. What is left undone waits, and nothing is lost. */
const LONG_MS = 30;
/** Each look for events counts as a few microseconds of rest. */
const REST_MS = 0.1;
/** A short pause can end at once, since timers count whole milliseconds. */
const MOST_WITHOUT_REST = 2;

/** Gives each pause between two steps of background work: long ones while the event loop has no time to spare. */
export function pauses(idleMs = (): number => performance.nodeTiming.idleTime): () => number {
  let before = -Infinity;
  let withoutRest = 0;
  return () => {
    const idle = idleMs();
    withoutRest = idle - before >= REST_MS ? 0 : withoutRest + 1;
    before = idle;
    return withoutRest > MOST_WITHOUT_REST ? LONG_MS : SHORT_MS;
  };
}
