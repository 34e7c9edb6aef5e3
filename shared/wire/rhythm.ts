// Machines whose clocks agree read and send at the same few moments of each second. A collector or an aggregator then
// wakes once for many frames, and handles them with its code still in the cache. Clocks that differ only lose that gain.

/** Each batch costs the collector a wake-up, but this wait can be the largest part of a reading's way to a screen. */
const BATCH_MS = 200;
const WATCHED_BATCH_MS = 50;
/** Ticks fall this far apart. With fewer moments, a large fleet's frames wait too long behind each other. */
const SLOT_MS = 100;
/** They come early in their slot, since one that is late past the whole second leaves a second without a reading. */
const PHASE_MS = 20;
/** Batches leave this long after a tick, so that its frames are in them. */
const LEAD_MS = 20;
/** Two readings of whole milliseconds can differ by this much. */
const TOLERANCE_MS = 2;
/** A tick that is further off waits for the next slot, so that no rate spans much less than an interval. */
const MOST_SOONER_MS = 20;

/** How long an aggregator waits from this Unix time. Timers may fire a little early. */
export function untilBatch(time: number, isWatched: boolean): number {
  const periodMs = isWatched ? WATCHED_BATCH_MS : BATCH_MS;
  return periodMs + 1 - ((time - PHASE_MS - LEAD_MS) % periodMs);
}

/** How much later a tick that is due at this Unix time should come. Ticks of some intervals cannot keep the rhythm. */
export function tickShift(time: number, tickMs: number): number {
  if (tickMs % SLOT_MS !== 0) return 0;
  const shiftMs = SLOT_MS * Math.ceil((time - PHASE_MS - MOST_SOONER_MS) / SLOT_MS) + PHASE_MS - time;
  return Math.abs(shiftMs) > TOLERANCE_MS ? shiftMs : 0;
}
