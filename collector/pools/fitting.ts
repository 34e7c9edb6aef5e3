import type { Work } from "../workloads/workload.ts";
import type { Waiting } from "./load.ts";
import type { Cause, Member } from "./member.ts";
import type { Verdict } from "./planner.ts";
import type { Placing, Room } from "./room.ts";

export interface Claims {
  /** The members that work needs, and why. */
  claimed: Map<Member, Cause>;
  /** Waiting work that no usable member has room for. */
  unplaced: { name: string; count: number }[];
}

/** Nobody can tell how much such work a node takes, so it gets one empty node at a time. */
function placeUnsized(room: Room, { work, sight }: Waiting, placings: Placing[]): number {
  const index = room.allowed(work, sight).find((each) => room.members[each]!.load!.work === "none");
  if (index === undefined) return work.count ?? 1;
  placings.push({ index, work, count: 1 });
  return 0;
}

/** Fits waiting work on the members in their order of use: those that are on, then those booting, then those asleep. */
export function claimForWork(room: Room, waiting: readonly Waiting[]): Claims {
  const claims: Claims = { claimed: new Map(), unplaced: [] };
  for (const member of room.members) {
    const wants = member.load?.wants;
    if (wants?.power === "on") claims.claimed.set(member, { code: "wanted", reason: wants.reason });
  }
  const placings: Placing[] = [];
  for (const each of waiting) {
    const { work, sight } = each;
    const count = work.requests ? room.place(work, sight, placings) : placeUnsized(room, each, placings);
    if (count > 0) claims.unplaced.push({ name: work.name, count });
  }
  for (const { index, work } of placings) {
    const member = room.members[index]!;
    if (claims.claimed.has(member)) continue;
    claims.claimed.set(member, { code: "waiting-work", reason: `${work.name} is waiting, and fits on it` });
  }
  return claims;
}

/** Gives the first work that finds no room, and then leaves the room as it was. */
function moveOut(room: Room, { load }: Member, placings: Placing[]): Work | undefined {
  for (const { sight, standing } of load!.parts) {
    for (const work of standing.work) {
      if (!work.requests || work.expendable || room.place(work, sight, placings) === 0) continue;
      room.takeBack(placings);
      return work;
    }
  }
  return undefined;
}

function keep(verdict: Verdict, code: string, reason: string): void {
  Object.assign(verdict, { want: "as-is", code: "work", cause: { code, reason }, idleSince: undefined });
}

/**
 * Keeps each unneeded node whose work would have nowhere to go, and each that another's work is to go to. Nodes are
 * taken from the end of the order of use, where those that have been leaving longest are: so the room that one counts
 * on is never given to a newcomer, and the choice holds from turn to turn.
 */
export function keepRoomForWork(room: Room, verdicts: readonly Verdict[]): void {
  const byIndex: Verdict[] = [];
  const isLeaving = ({ code, member }: Verdict): boolean =>
    member.power === "on" && (code === "idle" || code === "unneeded");
  for (const verdict of verdicts) {
    const { power, barred, lastResort, load } = verdict.member;
    if (barred) continue;
    const index = room.indexOf(verdict.member);
    byIndex[index] = verdict;
    if (power !== "on" || lastResort || (isLeaving(verdict) && load?.work !== "sized")) room.closed[index] = 1;
  }
  for (let index = byIndex.length - 1; index >= 0; index--) {
    const verdict = byIndex[index]!;
    const { member } = verdict;
    if (!isLeaving(verdict) || !member.load || member.load.work === "none") continue;
    const placings: Placing[] = [];
    const wasClosed = room.closed[index]!;
    room.closed[index] = 1;
    const stuck = moveOut(room, member, placings);
    if (stuck) {
      room.closed[index] = wasClosed;
      keep(verdict, "no-room", `${stuck.name} fits on no other node that stays on`);
      continue;
    }
    for (const { index: target, work } of placings) {
      const taker = byIndex[target]!;
      if (taker.idleSince !== undefined) keep(taker, "takes-work", `it is to take ${work.name} from ${member.name}`);
    }
  }
}
