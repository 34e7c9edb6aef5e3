import type { DateSpan, TimetableSettings } from "./settings.ts";
import { nameOf } from "./source.ts";

/** A file or URL that the settings name. */
export interface Part {
  source: string;
  holds: "classes" | "holidays";
}

export function partsOf({ timetable, holidays }: TimetableSettings): Part[] {
  if (timetable === undefined) return [];
  const calendars = holidays.filter((each) => typeof each === "string");
  return [{ source: timetable, holds: "classes" }, ...calendars.map((source): Part => ({ source, holds: "holidays" }))];
}

/** All that decides what a file's bytes mean. */
export interface Reading {
  /** What messages call it. */
  file: string;
  holds: Part["holds"];
  timeZone: string;
  terms: DateSpan[];
  rooms: string[] | undefined;
  /** An import may be about some of a pool's rooms, or name none. */
  someRooms?: boolean;
}

export function readingOf({ source, holds }: Part, { room, terms }: TimetableSettings, timeZone: string): Reading {
  return { file: nameOf(source), holds, timeZone, terms, rooms: holds === "classes" ? room : undefined };
}
