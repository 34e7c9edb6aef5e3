import { HTTPException } from "hono/http-exception";
import { Refusal } from "../../../shared/refusal.ts";
import { readTimeOfDay } from "../cells.ts";
import { checkSize, sessionsOf, type Entry } from "../entry.ts";
import type { Session } from "../timetable.ts";
import { DAY } from "../zone.ts";
import type { PoolCalendar } from "./calendar.ts";
import { describeForm, formOf, hoursOf, type ClassForm } from "./class-form.ts";
import type { StoredEdit } from "./edit-store.ts";
import { amended, ownId, type Edit, type SeriesChange } from "./edits.ts";

/** Names one session for as long as its class is there. */
export const sessionId = ({ entry, due }: Session): string => `${entry}.${(due! / 1000).toString(36)}`;

interface Found {
  entry: Entry;
  due: number;
  /** The session alone. */
  form: ClassForm;
  /** The edit that gives the class, if no file does. */
  own: StoredEdit | undefined;
}

function find({ entries, edits, zone }: PoolCalendar, id: string): Found {
  const [name, start = ""] = id.split(".");
  const entry = entries.find((each) => each.id === name);
  const near = Number.parseInt(start, 36) * 1000 + (entry?.repeats?.shift ?? 0);
  const sessions = entry && Math.abs(near) < 1e14 ? sessionsOf([entry], near - DAY, near + DAY) : [];
  const session = sessions.find((each) => sessionId(each) === id);
  if (entry && session) {
    return {
      entry,
      due: session.due!,
      form: formOf(session, zone),
      own: edits.find((each) => ownId(each.id) === name),
    };
  }
  throw new HTTPException(409, { message: `there is no class ${id}; it may have been moved or deleted meanwhile` });
}

function store(calendar: PoolCalendar, actor: string, summary: string, edit: Edit, id?: number): void {
  // What is stored has to load at every start.
  checkSize("the calendar", calendar.entries.concat(amended([], [{ id: 0, edit }], calendar.zone)));
  calendar.store.put({ id, actor, summary, edit });
  calendar.commit(actor, summary);
}

/** Takes an edit back, and with an entered series the edits of its sessions. */
export function undo(calendar: PoolCalendar, actor: string, id: number, summary?: string): void {
  const found = calendar.edits.find((each) => each.id === id);
  if (!found) throw new Refusal(`the pool has no change ${id}; \`wakeherd classes changes\` lists them`);
  const going = calendar.edits.filter((each) => each === found || ("of" in each.edit && each.edit.of === ownId(id)));
  calendar.store.drop(going.map((each) => each.id));
  calendar.commit(actor, summary ?? `undid this: ${found.summary}`);
}

export function addClass(calendar: PoolCalendar, actor: string, form: ClassForm): void {
  store(calendar, actor, `added ${describeForm(form)}`, { kind: "added", form });
}

function seriesEdit({ edits }: PoolCalendar, of: string): { id?: number; change: SeriesChange } {
  for (const { id, edit } of edits) if (edit.kind === "series" && edit.of === of) return { id, change: edit.change! };
  return { change: {} };
}

const describeSeries = ({ title, start, end }: ClassForm): string =>
  `the series ${title || "without a title"}, ${start} to ${end}`;

function changeSeries(calendar: PoolCalendar, actor: string, { entry, form }: Found, fields: Partial<ClassForm>): void {
  const { start, end, extraDays, date, days, everyWeeks, until, ...about } = fields;
  if ([date, days, everyWeeks, until].some((each) => each !== undefined)) {
    throw new Refusal(
      "this series has its days from a file; change them there, or delete the series and enter it anew",
    );
  }
  const { id, change } = seriesEdit(calendar, entry.id!);
  const next = { ...form, ...fields };
  const hours = (start ?? end ?? extraDays) !== undefined && {
    shift: (change.shift ?? 0) + hoursOf(next)[0] - readTimeOfDay(form.start),
    length: hoursOf(next)[1],
  };
  const edit = { kind: "series", of: entry.id!, change: { ...change, ...about, ...hours } } as const;
  store(calendar, actor, `changed ${describeSeries(next)}`, edit, id);
}

/** Only the given fields change, so that two people's changes to one class both count. */
export function changeClass(
  calendar: PoolCalendar,
  actor: string,
  id: string,
  series: boolean,
  fields: Partial<ClassForm>,
): void {
  const found = find(calendar, id);
  const { entry, due, own } = found;
  const isWhole = series || !entry.repeats;
  if (own?.edit.kind === "added" && isWhole) {
    const form = { ...own.edit.form, ...fields };
    return store(calendar, actor, `entered ${describeForm(form)}`, { kind: "added", form }, own.id);
  }
  if (series && entry.repeats) return changeSeries(calendar, actor, found, fields);
  if (fields.days?.length) throw new Refusal("one session of a series or a file cannot repeat; enter a new class");
  const form = { ...found.form, ...fields };
  const before = own?.edit.kind === "one" ? own : undefined;
  const place = before?.edit.kind === "one" ? before.edit : { of: entry.id!, due };
  const summary = `changed ${describeForm(found.form)} into ${describeForm(form)}`;
  store(calendar, actor, summary, { ...place, kind: "one", form }, before?.id);
}

export function removeClass(calendar: PoolCalendar, actor: string, id: string, series: boolean): void {
  const { entry, due, form, own } = find(calendar, id);
  const summary = `deleted ${describeForm(form)}`;
  if (own?.edit.kind === "one") return store(calendar, actor, summary, { ...own.edit, form: null }, own.id);
  if (own?.edit.kind === "added" && (series || !entry.repeats)) {
    return undo(calendar, actor, own.id, `deleted ${describeForm(own.edit.form)}`);
  }
  if (!series || !entry.repeats)
    return store(calendar, actor, summary, { kind: "one", of: entry.id!, due, form: null });
  const edit = { kind: "series", of: entry.id!, change: null } as const;
  store(calendar, actor, `deleted ${describeSeries(form)}`, edit, seriesEdit(calendar, entry.id!).id);
}
