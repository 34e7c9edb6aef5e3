import type { NodeId } from "../../shared/node.ts";

const DAY_MS = 86_400_000;
const HOUR_MS = 3_600_000;
const LOOK_MS = 1000;
/** Its multiples lie evenly between 0 and 1, however many of them are taken. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** Of the certificates of nodes and of the collector. */
export const LIFETIME_MS = 90 * DAY_MS;

/**
 * Whether a party's certificate is to be renewed. Each has its own moment in the middle third of the lifetime, so that
 * nodes that joined together do not renew together. One that lasts too long was made while the clock was ahead.
 */
export function isDue(party: NodeId, expires: number, now: number): boolean {
  const left = expires - now;
  return left < (LIFETIME_MS / 3) * (1 + ((party * GOLDEN_RATIO) % 1)) || left > LIFETIME_MS + DAY_MS;
}

/** Calls `work` whenever the clock shows another hour, and so also just after it was set, which a timer would miss. */
export function eachHour(work: () => void): NodeJS.Timeout {
  let last = Math.floor(Date.now() / HOUR_MS);
  return setInterval(() => {
    const hour = Math.floor(Date.now() / HOUR_MS);
    if (hour === last) return;
    last = hour;
    work();
  }, LOOK_MS).unref();
}
