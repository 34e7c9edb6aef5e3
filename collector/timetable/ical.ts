import { Temporal } from "temporal-polyfill";
import { Refusal } from "../../shared/refusal.ts";
import { MOST_ENTRIES, type Entry, type Listing } from "./entry.ts";
import { readCalendars, type Block, type Property } from "./ical-lines.ts";
import { readRule, readStamp } from "./ical-rule.ts";
import { zonesOf } from "./ical-zones.ts";
import { startsOf } from "./recurrence.ts";
import { hasCancelledTitle } from "./words.ts";
import { DAY, fixedZone, instantOf, midnightOf, wallTimeOf, type WallTime, type Zone } from "./zone.ts";

const MOST_STEPS = 10_000_000;
const UTC = fixedZone(0);

interface Moment {
  time: WallTime;
  zone: Zone;
  isDate: boolean;
}
type Length = Pick<Entry, "wallLength" | "exactLength">;

const instant = ({ time, zone }: Moment): number => instantOf(time, zone);
const wallIn = (moment: Moment, zone: Zone): WallTime =>
  moment.isDate || moment.zone === zone ? moment.time : wallTimeOf(instant(moment), zone);
const isCancelled = (event: Block): boolean =>
  /^cancel/i.test(event.text("status") ?? "") || hasCancelledTitle(event.text("summary") ?? "");
const sequenceOf = (event: Block): number => Number(event.text("sequence")) || 0;

function readDuration(text: string): Length {
  if (!/^\+?P(?=.*\d)(\d{1,4}W)?(\d{1,5}D)?(T(?=\d)(\d{1,6}H)?(\d{1,7}M)?(\d{1,9}S)?)?$/i.test(text)) {
    throw new Refusal(`"${text.slice(0, 40)}" is not a duration such as PT1H30M`);
  }
  const { weeks, days, hours, minutes, seconds } = Temporal.Duration.from(text);
  return { wallLength: (7 * weeks + days) * DAY, exactLength: ((60 * hours + minutes) * 60 + seconds) * 1000 };
}

/** An end in the start's zone keeps its time on the clock, so a night from 22:00 ends at 06:00 all year. */
function lengthBetween(start: Moment, end: Moment): Length {
  const isWall = start.zone === end.zone;
  const length = isWall ? end.time - start.time : instant(end) - instant(start);
  if (length < 0) throw new Refusal("the event ends before it starts; correct its end");
  return isWall
    ? { wallLength: length || (start.isDate ? DAY : 0), exactLength: 0 }
    : { wallLength: 0, exactLength: length };
}

class CalendarReader {
  /** Of what was last looked at, for a refusal. */
  line = 0;
  readonly #calendar: Block;
  readonly #local: Zone;
  readonly #spend: (steps: number) => void;
  readonly #zoneNamed: (name: string) => Zone;

  constructor(calendar: Block, local: Zone, spend: (steps: number) => void) {
    this.#calendar = calendar;
    this.#local = local;
    this.#spend = spend;
    this.#zoneNamed = zonesOf(calendar, spend);
  }

  /** The entries of the events that share a UID. */
  series(events: Block[]): Entry[] {
    const masters = events.filter((event) => !event.text("recurrence-id"));
    const newest = masters.reduce((most, event) => Math.max(most, sequenceOf(event)), -Infinity);
    const master = masters.find((event) => sequenceOf(event) === newest);
    if (master && masters.every((event) => sequenceOf(event) < newest || isCancelled(event))) return [];
    const zone = master && events.length > 1 ? this.#entry(master).zone : undefined;
    const changes = new Map<number, { event: Block; id: Moment }>();
    for (const event of events.toSorted((a, b) => sequenceOf(a) - sequenceOf(b))) {
      const id = event.all("recurrence-id").map((property) => this.#moment(property, property.value, zone))[0];
      if (id) changes.set(instant(id), { event, id });
    }
    const changed = [...changes].sort(([a], [b]) => a - b).map(([, change]) => change);
    // Some exports give one UID to many events, so only a higher SEQUENCE replaces one.
    const kept = masters.filter((event) => sequenceOf(event) === newest && !isCancelled(event));
    this.#spend(20 * kept.length * changed.length);
    return [
      ...kept.flatMap((event) => this.#repeated(event, changed)),
      ...changed.filter(({ event }) => !isCancelled(event)).map(({ event }) => this.#entry(event, master)),
    ];
  }

  #moment({ line, parameters }: Property, text: string, floating?: Zone): Moment {
    this.line = line;
    const { time, form } = readStamp(text);
    if (form === "date") return { time, zone: this.#local, isDate: true };
    const name = parameters.tzid ?? (floating ? undefined : this.#calendar.text("x-wr-timezone"));
    return {
      time,
      zone: form === "utc" ? UTC : name ? this.#zoneNamed(name) : (floating ?? this.#local),
      isDate: false,
    };
  }

  #length(event: Block, start: Moment): Length | undefined {
    const [[end], [duration]] = [event.all("dtend"), event.all("duration")];
    if (end) return lengthBetween(start, this.#moment(end, end.value, start.zone));
    this.line = duration?.line ?? this.line;
    return duration && readDuration(duration.value);
  }

  /** What a changed occurrence leaves out is as in its `master`. */
  #entry(event: Block, master?: Block): Entry {
    this.line = event.line;
    const property = event.all("dtstart")[0] ?? event.all("recurrence-id")[0];
    if (!property) throw new Refusal("the event has no DTSTART; give it a start or remove it");
    const start = this.#moment(property, property.value);
    const text = (name: string): string | undefined => (event.properties.has(name) ? event : master)?.text(name);
    const seats = /^\d+$/.exec(text("x-seats") ?? "") ?? /(?<=\bseats ?[:=] ?)\d+/i.exec(text("description") ?? "");
    const noted = (name: string, line: RegExp): string | undefined =>
      text(`x-${name}`)?.trim() || line.exec(text("description") ?? "")?.[1];
    const { wallLength, exactLength } =
      this.#length(event, start) ??
      (master ? this.#entry(master) : { wallLength: start.isDate ? DAY : 0, exactLength: 0 });
    return {
      title: text("summary") ?? "",
      room: text("location"),
      seats: seats ? Number(seats[0]) : undefined,
      worker: noted("worker", /\bworker ?[:=] ?([\w.-]*\w)/i),
      image: noted("image", /\bimage ?[:=] ?([\w.:/@+-]*\w)/i),
      zone: start.zone,
      start: start.time,
      wallLength,
      exactLength,
    };
  }

  #repeated(event: Block, changes: { event: Block; id: Moment }[]): Entry[] {
    const entry = this.#entry(event);
    const { zone, start } = entry;
    const listed = (name: string) =>
      event.all(name).flatMap((property) =>
        property.value
          .split(",")
          .filter(Boolean)
          .map((text) => ({ property, text })),
      );
    if (event.text("exrule")) throw new Refusal("EXRULE is obsolete and not supported; list the dates in EXDATE");
    const [skipped, skippedDays] = [new Set<number>(), new Set<WallTime>()];
    const excluded = listed("exdate").map(({ property, text }) => this.#moment(property, text, zone));
    const isAllDay = !/T/i.test(event.text("dtstart")!);
    for (const moment of [...excluded, ...changes.map(({ id }) => id)]) {
      // Outlook names a whole day by its midnight, in any zone.
      if (moment.isDate || (isAllDay && moment.time % DAY === 0)) skippedDays.add(moment.time);
      else skipped.add(instant(moment));
    }
    const rules = event
      .all("rrule")
      .filter(({ value }) => value)
      .map(({ line, value }) => {
        this.line = line;
        // RFC 5545 has these ignored on a date.
        const text = isAllDay ? value.replaceAll(/\bBY(HOUR|MINUTE|SECOND)=[^;]*/gi, "") : value;
        return readRule(text, start, zone, this.#spend);
      });
    const dates = listed("rdate").map(({ property, text }): Entry => {
      const [from, to] = text.split("/");
      const moment = this.#moment(property, from!, zone);
      const time = wallIn(moment, zone) + (moment.isDate ? start - midnightOf(start) : 0);
      const length = to && (/P/i.test(to) ? readDuration(to) : lengthBetween(moment, this.#moment(property, to, zone)));
      return { ...entry, ...(length || undefined), start: time };
    });
    if (rules.every((rule) => rule.last >= start && startsOf(rule, start, start).length === 0)) dates.unshift(entry);
    const held = dates.filter((date) => {
      const at = instantOf(date.start, zone);
      // From here on it is skipped, so that a date that is given twice is held once.
      return !skipped.has(at) && !skippedDays.has(midnightOf(date.start)) && skipped.add(at);
    });

    const onwards = changes.filter((each) =>
      /future/i.test(each.event.all("recurrence-id")[0]!.parameters.range ?? ""),
    );
    const cuts = [-Infinity, ...onwards.map(({ id }) => wallIn(id, zone)), Infinity];
    this.#spend((20 * rules.length + held.length) * cuts.length);
    const entries: Entry[] = [];
    for (const [index, change] of [undefined, ...onwards].entries()) {
      if (change && isCancelled(change.event)) continue;
      const part = change ? this.#entry(change.event, event) : entry;
      const shift = change ? wallIn({ time: part.start, zone: part.zone, isDate: false }, zone) - cuts[index]! : 0;
      for (const date of held.filter((each) => each.start >= cuts[index]! && each.start < cuts[index + 1]!)) {
        entries.push(change ? { ...part, zone, start: date.start + shift } : date);
      }
      for (const whole of rules) {
        const rule = {
          ...whole,
          first: Math.max(start, cuts[index]!),
          last: Math.min(whole.last, cuts[index + 1]! - 1),
        };
        entries.push({ ...part, zone, repeats: { rule, shift, skipped, skippedDays } });
      }
    }
    return entries;
  }
}

/** Dates, and times without a zone, are in `local`. */
export function readIcal(file: string, bytes: Buffer, local: Zone): Listing {
  let steps = 0;
  const spend = (more: number): void => {
    steps += more;
    if (steps > MOST_STEPS)
      throw new Refusal("it has too many zones, changes or long COUNTs to expand; use UNTIL, or export less");
  };
  const rooms = new Set<string>();
  let count = 0;
  const entries = readCalendars(file, bytes).flatMap((calendar) => {
    const series = new Map<string | Block, Block[]>();
    for (const event of calendar.children.filter(({ name }) => name === "VEVENT")) {
      if (++count > MOST_ENTRIES) throw new Refusal(`${file}: it is over the limit of ${MOST_ENTRIES} events`);
      const [key, room] = [event.text("uid") ?? event, event.text("location")];
      if (!series.get(key)?.push(event)) series.set(key, [event]);
      if (room) rooms.add(room);
    }
    if (calendar.text("method")?.toUpperCase() === "CANCEL") return [];
    const reader = new CalendarReader(calendar, local, spend);
    try {
      return [...series.values()].flatMap((events) => reader.series(events));
    } catch (error) {
      throw error instanceof Refusal ? new Refusal(`${file}:${reader.line}: ${error.message}`) : error;
    }
  });
  if (count === 0) throw new Refusal(`${file}: the calendar has no events; check what was exported`);
  return { entries, rooms };
}
