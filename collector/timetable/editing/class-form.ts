import * as z from "zod";
import { Refusal } from "../../../shared/refusal.ts";
import { readHours, readTimeOfDay } from "../cells.ts";
import type { Entry } from "../entry.ts";
import { startsOf, type Recurrence } from "../recurrence.ts";
import { BLANK } from "./blank-class.ts";
import type { Session } from "../timetable.ts";
import { DAY, wallTimeOf, type WallTime, type Zone } from "../zone.ts";

export const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;

const clock = z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$/, "must be a time such as 09:00");
export const localDate = z.iso.date("must be a date such as 2027-03-01").regex(/^2/, "must be in this millennium");

/** A class as a person enters it. Dates and times are those of the pool's time zone. */
export const classForm = z.strictObject({
  title: z.string().trim().max(200),
  room: z.string().trim().max(200),
  seats: z.int().min(0).max(1_000_000).nullable().describe("null needs every node"),
  worker: z.string().trim().max(63).describe("The worker type of which each seat gets a desktop. Empty: none."),
  image: z.string().trim().max(200).describe("For that type's start command"),
  date: localDate.describe("Its day, or the first on which it may repeat"),
  start: clock,
  end: clock.describe("On the next day, unless it is after the start"),
  extraDays: z.int().min(0).max(366).describe("Whole days that it lasts beyond that"),
  days: z.array(z.enum(DAYS)).max(7).describe("On which it repeats. None: it is held once."),
  everyWeeks: z.int().min(1).max(52),
  until: localDate.nullable().describe("The last day on which it may repeat"),
});

export type ClassForm = z.infer<typeof classForm>;

/** Such as 2027-03-01T09:00. */
export const wallText = (time: WallTime): string => new Date(time).toISOString().slice(0, 16);

/** Ms after midnight, and the length. */
export function hoursOf({ start, end, extraDays }: ClassForm): [start: number, length: number] {
  const [from, to] = extraDays > 0 ? [readTimeOfDay(start), readTimeOfDay(end)] : readHours(start, end);
  return [from, to - from + (to > from ? 0 : DAY) + extraDays * DAY];
}

/** Refuses a class that would never be held. */
export function entryOf(form: ClassForm, id: string, zone: Zone): Entry {
  const [time, wallLength] = hoursOf(form);
  const day = Date.parse(form.date);
  const about = { id, title: form.title, room: form.room || undefined, seats: form.seats ?? undefined };
  const desktops = { worker: form.worker || undefined, image: form.image || undefined };
  const entry = { ...about, ...desktops, zone, start: day + time, wallLength, exactLength: 0 };
  if (form.days.length === 0) return entry;
  const rule: Recurrence = {
    frequency: "WEEKLY",
    interval: 1,
    anchor: day,
    first: day,
    last: form.until ? Date.parse(form.until) + DAY - 1 : Infinity,
    times: [time],
    weekStart: 0,
    weekdays: form.days.map((name) => ({ weekday: DAYS.indexOf(name), nth: 0 })),
  };
  const [anchor] = startsOf(rule, day, day + 8 * DAY);
  if (anchor === undefined)
    throw new Refusal(`none of its days falls from ${form.date} to ${form.until}; change the dates`);
  const repeats = { rule: { ...rule, anchor, interval: form.everyWeeks }, shift: 0 };
  return { ...entry, repeats: { ...repeats, skipped: new Set(), skippedDays: new Set() } };
}

/** One session, as a class that is held once. */
export function formOf(session: Session, zone: Zone): ClassForm {
  const [from, to] = [wallTimeOf(session.start, zone), wallTimeOf(session.end, zone)];
  const [date, start] = wallText(from).split("T") as [string, string];
  const hours = { start, end: wallText(to).slice(11), extraDays: Math.max(0, Math.ceil((to - from) / DAY) - 1) };
  const { title, room = "", seats = null, worker = "", image = "" } = session;
  return { ...BLANK, title, room, seats, worker, image, date, ...hours };
}

export function describeForm({ title, date, start, end, days }: ClassForm): string {
  return `${title || "a class"}, ${days.length > 0 ? `${days.join(", ")} from ` : ""}${date}, ${start} to ${end}`;
}
