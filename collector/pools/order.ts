import { isBusy } from "./load.ts";
import { isReleased, type Member } from "./member.ts";

const TIERS = [
  "kept",
  "anchored",
  "working",
  "leaving-with-work",
  "needed",
  "idle",
  "released",
  "unsure",
  "waking",
  "claimed",
  "off",
  "stopping",
  "down",
  "failed",
  "unusable",
] as const;
type Tier = (typeof TIERS)[number];

function tierWhileOn(member: Member, isClaimed: boolean): Tier {
  const { kept, load, idleSince } = member;
  if (kept) return "kept";
  // A budget that a drain has used up must not turn the node into one that makes up `keepAwake`.
  const isPinned = load?.pin && (load.pin.code !== "budget" || idleSince === undefined);
  if (isClaimed || isPinned || (load && (load.work === "unsized" || isBusy(load)))) return "anchored";
  if (load?.work === "sized") return idleSince === undefined ? "working" : "leaving-with-work";
  if (isReleased(member)) return "released";
  return idleSince === undefined ? "needed" : "idle";
}

/**
 * Nodes that stay on anyway are used first, then those in use already, so that nothing is switched without need. One
 * that is out of sight comes after all that are seen to be on: it saves a wake, but never sends another to sleep.
 * One that is down or lost may only have had its power cut, so it gets a try before any that has failed one.
 */
function tierOf(member: Member, isClaimed: boolean, now: number): Tier {
  const { power, barred, lateAt, lastResort } = member;
  if (barred) return "unusable";
  if (lastResort) return lastResort.code === "down" ? "down" : "failed";
  if (power === "lost") return "down";
  if (power === "on") return tierWhileOn(member, isClaimed);
  if (power === "unsure") return "unsure";
  if (power === "waking") return now < lateAt ? "waking" : "failed";
  return isClaimed ? "claimed" : power;
}

const leastUsed = (a: Member, b: Member): number => a.usedMs - b.usedMs;
const fullest = (a: Member, b: Member): number =>
  (b.idleSince ?? 0) - (a.idleSince ?? 0) || b.load!.share - a.load!.share || leastUsed(a, b);

/** The first `usable` of the order are those that the pool may use. `claimed` are those that work needs. */
export function inOrderOfUse(
  members: readonly Member[],
  now: number,
  claimed?: ReadonlyMap<Member, unknown>,
): { order: Member[]; usable: number } {
  const tiers = new Map(TIERS.map((tier): [Tier, Member[]] => [tier, []]));
  for (const member of members) tiers.get(tierOf(member, claimed?.has(member) ?? false, now))!.push(member);
  for (const [tier, peers] of tiers)
    peers.sort(tier === "working" || tier === "leaving-with-work" ? fullest : leastUsed);
  return { order: ([] as Member[]).concat(...tiers.values()), usable: members.length - tiers.get("unusable")!.length };
}
