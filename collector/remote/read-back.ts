import type { History } from "../history/history.ts";
import type { Span } from "./ledger.ts";
import { Picker, type Pick, type Thinning } from "./picks.ts";

const EVERY_PROBE = { has: (): boolean => true };
const SHORTEST_GAP_MS = 2500;

export interface Stretch {
  picks: Pick[];
  /** The time of its last frame, if it has any. */
  last: number | undefined;
  /** The spans without frames, up to that one. */
  gaps: Span[];
}

export function isGap({ from, until }: Span, { resolutionMs }: Thinning): boolean {
  return until - from > Math.max(resolutionMs, SHORTEST_GAP_MS);
}

/** A span's picks, from local history. */
export async function readBack(history: History, thinning: Thinning, { node, from, until }: Span): Promise<Stretch> {
  const picker = new Picker(thinning);
  const gaps: Span[] = [];
  let last: number | undefined;
  // The interval that `from` lies in may have had its pick already.
  const start = from - (from % thinning.resolutionMs);
  for await (const { time, samples } of history.samples(node, EVERY_PROBE, start, until - 1)) {
    picker.add(time, samples);
    if (time < from) continue;
    const before = { node, from: last === undefined ? from : last + 1, until: time };
    if (isGap(before, thinning)) gaps.push(before);
    last = time;
  }
  return { picks: picker.picks.filter(({ time }) => time >= from), last, gaps };
}

/** The time of a node's first frame within a span. */
export async function firstFrame(history: History, { node, from, until }: Span): Promise<number | undefined> {
  for await (const { time } of history.samples(node, EVERY_PROBE, from, until - 1)) return time;
  return undefined;
}
