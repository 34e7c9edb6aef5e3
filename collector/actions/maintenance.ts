import { Temporal } from "temporal-polyfill";
import * as z from "zod";
import { parsedBy } from "../../shared/config/fields.ts";
import { Refusal } from "../../shared/refusal.ts";
import { selectorSchema } from "../../shared/selector.ts";
import { suggest } from "../../shared/suggest.ts";

const DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/** A date with a time, in the config's zone unless it has an offset, or a time of day alone, in minutes. */
type Edge = Temporal.Instant | Temporal.PlainDateTime | number;

function dayNumber(text: string): number {
  const index = DAYS.findIndex((day) => text.length >= 3 && day.startsWith(text.toLowerCase()));
  if (index < 0) throw new Refusal(`"${text}" is not a day of the week${suggest(text, DAYS)}`);
  return index + 1;
}

function parseEdge(text: string): Edge {
  const clock = /^([01]?\d|2[0-3]):([0-5]\d)(?::00)?$|^24:00$/.exec(text);
  if (clock) return Number(clock[1] ?? 24) * 60 + Number(clock[2] ?? 0);
  // A date alone is refused, because "to" could mean the start or the end of that day.
  const dated = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d[:\d.]*(Z|[+-]\d\d:?\d\d)?$/i.exec(text);
  if (!dated) throw new Refusal(`"${text}" is not a time: write "22:00", or with a date "2027-03-14 22:00"`);
  try {
    return dated[1] ? Temporal.Instant.from(text) : Temporal.PlainDateTime.from(text);
  } catch {
    throw new Refusal(`"${text}" is not in the calendar: the order is year-month-day hour:minute`);
  }
}

const edge = z.string().transform(parsedBy(parseEdge));

export const maintenanceWindow = z
  .strictObject({
    select: selectorSchema.prefault({}).describe("The nodes that it covers (default: all)"),
    days: z
      .array(z.string().transform(parsedBy(dayNumber)))
      .min(1)
      .optional()
      .describe("The days on which a weekly window opens (default: every day)"),
    from: edge.describe('"22:00", or "2027-03-14 22:00" for a window that opens once'),
    to: edge.describe("When it closes, written as from is"),
  })
  .transform(
    parsedBy((window) => {
      const { from, to, days } = window;
      if (typeof from === "number" && typeof to === "number") {
        if (from === to) throw new Refusal('"from" and "to" are the same; a whole day is "00:00" to "24:00"');
      } else if (typeof from === "number" || typeof to === "number" || from.constructor !== to.constructor) {
        throw new Refusal(
          'write "from" and "to" alike: both with a date or neither, and both with an offset or neither',
        );
      } else if (days) throw new Refusal('a window with dates opens once, so it takes no "days"');
      else if (instantOf(from, "UTC", "earlier") >= instantOf(to, "UTC", "later")) {
        throw new Refusal('"to" must be later than "from"');
      }
      return window;
    }),
  );

export type MaintenanceWindow = z.output<typeof maintenanceWindow>;

/** A local time that happens twice is read as `side` says. One that is skipped means the moment of the skip. */
function instantOf(time: Exclude<Edge, number>, timeZone: string, side: "earlier" | "later"): number {
  if (time instanceof Temporal.Instant) return time.epochMilliseconds;
  const zoned = time.toZonedDateTime(timeZone, { disambiguation: side });
  if (zoned.toPlainDateTime().equals(time)) return zoned.epochMilliseconds;
  const before = time.toZonedDateTime(timeZone, { disambiguation: "earlier" });
  return before.getTimeZoneTransition("next")!.epochMilliseconds;
}

/** The opening (in Unix ms) that is under way at `now`, or else the next one, if any is left. */
export function openingOf(
  { from, to, days }: MaintenanceWindow,
  timeZone: string,
  now: number,
): { start: number; end: number } | undefined {
  const today = Temporal.Instant.fromEpochMilliseconds(Math.floor(now)).toZonedDateTimeISO(timeZone).toPlainDate();
  const overnight = typeof from === "number" && typeof to === "number" && to < from;
  // Two weeks, because a clock change can skip one whole opening.
  for (let offset = -1; offset <= 14; offset++) {
    const day = today.add({ days: offset }).toPlainDateTime();
    if (days && !days.includes(day.dayOfWeek)) continue;
    const opens = typeof from === "number" ? day.add({ minutes: from }) : from;
    const closes = typeof to === "number" ? day.add({ days: Number(overnight), minutes: to }) : to;
    const [start, end] = [instantOf(opens, timeZone, "earlier"), instantOf(closes, timeZone, "later")];
    if (end > now && end > start) return { start, end };
  }
  return undefined;
}

/** The openings from `now` on, which for a weekly window never end. */
export function* openingsOf(
  window: MaintenanceWindow,
  timeZone: string,
  now: number,
): Generator<{ start: number; end: number }> {
  for (let next = openingOf(window, timeZone, now); next; next = openingOf(window, timeZone, next.end)) yield next;
}
