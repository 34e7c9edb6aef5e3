import { iso } from "../../../shared/time-text.ts";
import { nameOf } from "../source.ts";
import { DAY, HOUR, instantOf, midnightOf, wallTimeOf, weekdayOf } from "../zone.ts";
import type { PoolCalendar } from "./calendar.ts";
import { sessionId } from "./change-classes.ts";
import { wallText } from "./class-form.ts";
import { ownId } from "./edits.ts";
import type { CalendarJson, ChangesJson, SessionJson } from "./json.ts";

const MOST_LISTED = 5000;

/** The sessions of some local days. Without a first day it is this week's Monday. */
export function calendarJson(calendar: PoolCalendar, from: string | undefined, dayCount: number): CalendarJson {
  const { zone, shown, edits, importOf, options } = calendar;
  const now = wallTimeOf(Date.now(), zone);
  const first = from ? Date.parse(from) : midnightOf(now) - weekdayOf(now) * DAY;
  const all = shown.between(instantOf(first, zone), instantOf(first + dayCount * DAY, zone));
  const sessions = all.slice(0, MOST_LISTED);
  const wanted = new Set(sessions.map(({ entry }) => entry));
  const repeating = new Set(calendar.entries.flatMap(({ id, repeats }) => (repeats && wanted.has(id) ? id! : [])));
  const own = new Map(edits.map(({ id, edit }) => [ownId(id), edit]));
  const changed = new Set(edits.flatMap(({ edit }) => (edit.kind === "series" ? edit.of : [])));
  const classes = sessions.map((session): SessionJson => {
    const { entry = "", start, end, kind } = session;
    const [edit, importName = null] = [own.get(entry), importOf.get(entry)];
    return {
      id: kind === "patch" ? null : sessionId(session),
      title: session.title,
      room: session.room ?? "",
      seats: session.seats ?? null,
      worker: session.worker ?? "",
      image: session.image ?? "",
      start: iso(start),
      end: iso(end),
      localStart: wallText(wallTimeOf(start, zone)),
      localEnd: wallText(wallTimeOf(end, zone)),
      source: kind === "patch" ? "patch" : edit ? "entered" : importName ? "import" : "timetable",
      importName,
      repeats: repeating.has(entry),
      changed: edit?.kind === "one" || changed.has(entry),
      series: edit?.kind === "added" ? edit.form : null,
    };
  });
  const days = Array.from({ length: dayCount }, (_, index) => first + index * DAY);
  return {
    pool: options.pool,
    timeZone: options.timeZone,
    now: wallText(now),
    timetable: options.settings.timetable ? nameOf(options.settings.timetable) : null,
    complete: calendar.current !== undefined,
    faults: calendar.faults,
    days: days.map((day) => ({
      date: wallText(day).slice(0, 10),
      closed: !shown.isHeld(instantOf(day + 12 * HOUR, zone)),
    })),
    classes,
    leftOut: all.length - sessions.length,
  };
}

/** The latest first. */
export function changesJson({ edits, listed, current }: PoolCalendar): ChangesJson {
  const lacking = new Set(current ? edits.flatMap(({ edit }) => ("of" in edit ? edit.of : [])) : []);
  for (const { id } of edits) lacking.delete(ownId(id));
  for (const { id } of listed) lacking.delete(id!);
  return edits
    .toSorted((a, b) => b.time - a.time || b.id - a.id)
    .map(({ id, time, actor, summary, edit }) => ({
      id,
      time: iso(time),
      by: actor,
      summary,
      lapsed: "of" in edit && lacking.has(edit.of),
    }));
}
