import { Refusal } from "../../shared/refusal.ts";
import { assemble } from "./assemble.ts";
import { readCsvListing } from "./csv.ts";
import { checkSize, type Entry, type Listing } from "./entry.ts";
import { readIcal } from "./ical.ts";
import { inRooms } from "./rooms.ts";
import type { TimetableSettings } from "./settings.ts";
import { nameOf, readSource } from "./source.ts";
import type { Timetable } from "./timetable.ts";
import { namedZone, type Zone } from "./zone.ts";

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

/** The content decides the format, since a URL has no telling name. */
function readListing(file: string, bytes: Buffer, zone: Zone, needsTimes: boolean): Listing {
  const head = bytes.subarray(0, 4096).toString().trim();
  if (!head) throw new Refusal(`${file}: it is empty; save or export it again`);
  if (head.startsWith("<")) {
    throw new Refusal(`${file}: it is a web page, perhaps a login; use the calendar's published iCalendar or CSV link`);
  }
  if (/^(PK\W|%PDF)/.test(head)) throw new Refusal(`${file}: it is a workbook, an archive or a PDF; save it as CSV`);
  return /^BEGIN:V/im.test(head) ? readIcal(file, bytes, zone) : readCsvListing(file, bytes, zone, needsTimes);
}

export function readPart({ source, holds }: Part, bytes: Buffer, rooms: string[] | undefined, zone: Zone): Entry[] {
  const file = nameOf(source);
  const listing = readListing(file, bytes, zone, holds === "classes");
  checkSize(file, listing.entries);
  return rooms && holds === "classes" ? inRooms(file, listing, rooms) : listing.entries;
}

/** Reads everything once, and refuses if any of it cannot be read. */
export async function loadTimetable(settings: TimetableSettings, timeZone: string): Promise<Timetable> {
  const zone = namedZone(timeZone);
  const [classes = [], ...holidays] = await Promise.all(
    partsOf(settings).map(async (part) => readPart(part, await readSource(part.source), settings.room, zone)),
  );
  return assemble(classes, holidays.flat(), settings, timeZone);
}
