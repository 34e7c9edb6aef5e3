import { Refusal } from "../../shared/refusal.ts";
import { startsOf, type Recurrence } from "./recurrence.ts";
import type { Session } from "./timetable.ts";
import { DAY, instantOf, midnightOf, type WallTime, type Zone } from "./zone.ts";

/** Bounds the work of expanding any one day, so that a file is refused when it is read and not in mid-term. */
const MOST_A_DAY = 50_000;
export const MOST_ENTRIES = 200_000;

/** A row or an event, whatever the format. */
export interface Entry {
  /** Set once the file is read. It stays the same for as long as the file says the same of the class. */
  id?: string;
  title: string;
  room: string | undefined;
  /** For a blank room that may be a merged cell: the room above it. */
  likelyRoom?: string | undefined;
  seats: number | undefined;
  worker?: string | undefined;
  image?: string | undefined;
  zone: Zone;
  start: WallTime;
  /** It lasts until the clock on the wall has moved on by the first, and then for the second. */
  wallLength: number;
  exactLength: number;
  /** Gives the starts instead of `start`, each moved by `shift`. The two sets are of starts before that move. */
  repeats?: { rule: Recurrence; shift: number; skipped: Set<number>; skippedDays: Set<WallTime> };
}

/** What a file holds. */
export interface Listing {
  entries: Entry[];
  /** Those of cancelled classes too. */
  rooms: Set<string>;
}

export function checkSize(file: string, entries: readonly Entry[]): void {
  const atOnce = ({ repeats, wallLength, exactLength }: Entry): number =>
    repeats ? repeats.rule.times.length * Math.max(1, (wallLength + exactLength) / DAY) : 0;
  if (entries.length > MOST_ENTRIES || entries.reduce((sum, entry) => sum + atOnce(entry), 0) > MOST_A_DAY) {
    throw new Refusal(
      `${file}: it is over the limit of ${MOST_ENTRIES} classes, or of ${MOST_A_DAY} repeating ones in a day; export fewer rooms or terms`,
    );
  }
}

export const overlaps = ({ start, end }: Session, from: number, to: number): boolean =>
  start < to && (end > from || start >= from);

/** The entries' sessions that overlap a span, in no order. `isHeld` has a say in the start of each repeating one. */
export function sessionsOf(
  entries: readonly Entry[],
  from: number,
  to: number,
  isHeld: (start: number) => boolean = () => true,
): Session[] {
  const sessions: Session[] = [];
  for (const {
    id,
    title,
    room,
    seats,
    worker,
    image,
    zone,
    start: only,
    wallLength,
    exactLength,
    repeats,
  } of entries) {
    // No zone is a day from UTC.
    const [earliest, latest] = [from - wallLength - exactLength - DAY, to + DAY];
    if (!repeats && (only < earliest || only > latest)) continue;
    const shift = repeats?.shift ?? 0;
    for (const due of repeats ? startsOf(repeats.rule, earliest - shift, latest - shift) : [only]) {
      if (repeats && (repeats.skippedDays.has(midnightOf(due)) || repeats.skipped.has(instantOf(due, zone)))) continue;
      const start = instantOf(due + shift, zone);
      const wallEnd = instantOf(due + shift + wallLength, zone);
      // A start in a skipped hour can move past the end.
      const end = (wallEnd > start ? wallEnd : start + wallLength) + exactLength;
      const session = { start, end, title, room, seats, worker, image, kind: "class", entry: id, due } as const;
      if (overlaps(session, from, to) && (!repeats || isHeld(start))) sessions.push(session);
    }
  }
  return sessions;
}
