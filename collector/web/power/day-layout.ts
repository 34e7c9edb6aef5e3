import type { SessionJson } from "../../timetable/editing/json.ts";
import { minutesAfter } from "./local-time.ts";

export const DAY_MINUTES = 1440;

/** The part of a session that falls on one day, in minutes after its midnight. */
export interface Block {
  session: SessionJson;
  from: number;
  to: number;
  /** Blocks that overlap share their day's width. */
  lane: number;
  lanes: number;
}

/** `sessions` are in order of their starts. A block is drawn at least `shortest` minutes long, so that it can be read. */
export function blocksOn(date: string, sessions: readonly SessionJson[], shortest: number): Block[] {
  const blocks: Block[] = [];
  let [cluster, laneEnds]: [Block[], number[]] = [[], []];
  for (const session of sessions) {
    const [start, end] = [minutesAfter(date, session.localStart), minutesAfter(date, session.localEnd)];
    if (start >= DAY_MINUTES || (end <= 0 && start < 0)) continue;
    const from = Math.min(Math.max(0, start), DAY_MINUTES - shortest);
    const to = Math.min(DAY_MINUTES, Math.max(end, from + shortest));
    if (laneEnds.every((taken) => taken <= from)) [cluster, laneEnds] = [[], []];
    const free = laneEnds.findIndex((taken) => taken <= from);
    const block = { session, from, to, lane: free < 0 ? laneEnds.length : free, lanes: 0 };
    laneEnds[block.lane] = to;
    blocks.push(block);
    cluster.push(block);
    for (const each of free < 0 ? cluster : [block]) each.lanes = laneEnds.length;
  }
  return blocks;
}
