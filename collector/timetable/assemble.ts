import { Refusal } from "../../shared/refusal.ts";
import { type MaintenanceWindow, openingsOf } from "../actions/maintenance.ts";
import { overlaps, sessionsOf, type Entry } from "./entry.ts";
import type { Recurrence } from "./recurrence.ts";
import type { DateSpan, TimetableSettings } from "./settings.ts";
import type { Session, Timetable } from "./timetable.ts";
import { DAY, midnightOf, namedZone, remembered, wallTimeOf } from "./zone.ts";

/** Sessions are worked out and kept in pages of this length. */
const PAGE = 14 * DAY;
const PAGES_KEPT = 8;
const LONGEST_SPAN = 50 * 366 * DAY;
const MOST_SESSIONS = 2_000_000;
/** A rule is asked about each day, also one that gives no class and so never meets the limit on those. */
const MOST_RULE_DAYS = 50_000_000;

function ruleDays(entries: readonly Entry[], from: number, to: number): number {
  const daysOf = ({ first, last }: Recurrence): number => Math.max(0, Math.min(to, last) - Math.max(from, first)) / DAY;
  return entries.reduce((sum, { repeats }) => sum + (repeats ? daysOf(repeats.rule) : 0), 0);
}

function* patchesOf(window: MaintenanceWindow, timeZone: string, from: number, to: number): Generator<Session> {
  for (const next of openingsOf(window, timeZone, from)) {
    if (next.start >= to) return;
    yield { ...next, title: "Patch window", room: undefined, seats: undefined, kind: "patch" };
  }
}

export interface Assembled extends Timetable {
  /** Whether a repeating class that starts then is held. */
  isHeld(this: void, start: number): boolean;
}

/** Terms and holidays limit only what repeats: a class that was given its own date is meant. */
export function assemble(
  classes: Entry[],
  closures: Entry[],
  settings: TimetableSettings,
  timeZone: string,
): Assembled {
  const zone = namedZone(timeZone);
  const holidays = settings.holidays.filter((each) => typeof each !== "string");
  const isOpenOn = remembered((day: number) => {
    const holds = ({ from, to }: DateSpan): boolean => from <= day && day <= to;
    return (settings.terms.length === 0 || settings.terms.some(holds)) && !holidays.some(holds);
  });
  const closedDuring = remembered((day: number) => sessionsOf(closures, day, day + DAY));
  const isHeld = (start: number): boolean =>
    isOpenOn(midnightOf(wallTimeOf(start, zone))) &&
    !closedDuring(midnightOf(start)).some((closed) => closed.start <= start && start < closed.end);

  const pages = new Map<number, Session[]>();
  function pageAt(from: number): Session[] {
    const page =
      pages.get(from) ??
      sessionsOf(classes, from, from + PAGE, isHeld)
        .concat(settings.patchWindows.flatMap((window) => [...patchesOf(window, timeZone, from, from + PAGE)]))
        .sort((a, b) => a.start - b.start || a.end - b.end);
    pages.delete(from);
    pages.set(from, page);
    if (pages.size > PAGES_KEPT) pages.delete(pages.keys().next().value!);
    return page;
  }

  return {
    isHeld,
    between(from, to) {
      if (!(to - from <= LONGEST_SPAN)) throw new Refusal("the span is over the limit of 50 years; ask for less");
      // No file has rules enough to pass the limit within a year, which spares the usual calls this count.
      if (to - from > 366 * DAY && ruleDays([...classes, ...closures], from, to) > MOST_RULE_DAYS) {
        throw new Refusal("the span is over the limit of 50 million days of repeating classes; ask for a shorter one");
      }
      const sessions: Session[] = [];
      const first = Math.floor(from / PAGE) * PAGE;
      for (let page = first; page < to; page += PAGE) {
        for (const session of pageAt(page)) {
          if (session.start >= to) break;
          // One that began earlier was on the page before.
          if ((page === first || session.start >= page) && overlaps(session, from, to)) sessions.push(session);
        }
        if (sessions.length > MOST_SESSIONS) {
          throw new Refusal(`the span is over the limit of ${MOST_SESSIONS} classes; ask for a shorter one`);
        }
      }
      return sessions;
    },
  };
}
