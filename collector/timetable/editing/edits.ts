import type { Entry } from "../entry.ts";
import { instantOf, midnightOf, type WallTime, type Zone } from "../zone.ts";
import { entryOf, type ClassForm } from "./class-form.ts";

/** What is changed of a file's series. What it leaves out still follows the file. */
export interface SeriesChange extends Partial<Pick<ClassForm, "title" | "room" | "seats" | "worker" | "image">> {
  shift?: number;
  length?: number;
}

/** What a person did to a pool's calendar, as it is stored. `of` is an entry's id, and `null` deletes. */
export type Edit =
  | { kind: "added"; form: ClassForm }
  | { kind: "one"; of: string; due: WallTime; form: ClassForm | null }
  | { kind: "series"; of: string; change: SeriesChange | null }
  | { kind: "import"; name: string; rooms: string[] | null };

export const ownId = (edit: number): string => `e${edit}`;

function changed(entry: Entry, change: SeriesChange): Entry {
  const { title = entry.title, room, seats, worker = entry.worker, image = entry.image, shift = 0, length } = change;
  return {
    ...entry,
    title,
    room: room === undefined ? entry.room : room || undefined,
    seats: seats === undefined ? entry.seats : (seats ?? undefined),
    worker: worker || undefined,
    image: image || undefined,
    ...(length !== undefined && { wallLength: length, exactLength: 0 }),
    repeats: entry.repeats && { ...entry.repeats, shift: entry.repeats.shift + shift },
  };
}

function without(entry: Entry, dues: readonly WallTime[]): Entry[] {
  const { repeats, zone } = entry;
  // A series that is made a single class outlives the edits of its sessions.
  if (!repeats) return dues.includes(entry.start) ? [] : [entry];
  // By day where that is enough, so that it stays out when the series moves to another hour.
  const skips =
    repeats.rule.times.length === 1
      ? { skippedDays: new Set([...repeats.skippedDays, ...dues.map(midnightOf)]) }
      : { skipped: new Set([...repeats.skipped, ...dues.map((due) => instantOf(due, zone))]) };
  return [{ ...entry, repeats: { ...repeats, ...skips } }];
}

/** The classes of files with the edits laid over them. An edit of a class that is no longer there changes no other. */
export function amended(listed: readonly Entry[], edits: readonly { id: number; edit: Edit }[], zone: Zone): Entry[] {
  const changes = new Map(
    edits.flatMap(({ edit }) => (edit.kind === "series" ? [[edit.of, edit.change] as const] : [])),
  );
  const dropped = new Map<string, WallTime[]>();
  const own: Entry[] = [];
  for (const { id, edit } of edits) {
    if (edit.kind === "one" && !dropped.get(edit.of)?.push(edit.due)) dropped.set(edit.of, [edit.due]);
    const isGone = edit.kind === "one" && changes.get(edit.of) === null;
    if ("form" in edit && edit.form && !isGone) own.push(entryOf(edit.form, ownId(id), zone));
  }
  const entries: Entry[] = [];
  for (const entry of listed.concat(own)) {
    const [change, dues] = [changes.get(entry.id!), dropped.get(entry.id!)];
    if (change === null) continue;
    const whole = change ? changed(entry, change) : entry;
    if (dues) entries.push(...without(whole, dues));
    else entries.push(whole);
  }
  return entries;
}
