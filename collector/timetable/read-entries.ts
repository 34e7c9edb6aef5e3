import { Refusal } from "../../shared/refusal.ts";
import { readCsvListing } from "./csv.ts";
import { checkSize, type Listing } from "./entry.ts";
import { readIcal } from "./ical.ts";
import type { Reading } from "./parts.ts";
import { inRooms } from "./rooms.ts";
import { namedZone } from "./zone.ts";

/** The content decides the format, since a URL has no telling name. */
function readListing({ file, holds, timeZone, terms }: Reading, bytes: Buffer): Listing {
  const zone = namedZone(timeZone);
  const head = bytes.subarray(0, 4096).toString().trim();
  if (!head) throw new Refusal(`${file}: it is empty; save or export it again`);
  if (head.startsWith("<")) {
    throw new Refusal(`${file}: it is a web page, perhaps a login; use the calendar's published iCalendar or CSV link`);
  }
  if (/^(PK\W|%PDF)/.test(head)) throw new Refusal(`${file}: it is a workbook, an archive or a PDF; save it as CSV`);
  return /^BEGIN:V/im.test(head)
    ? readIcal(file, bytes, zone)
    : readCsvListing(file, bytes, zone, holds === "classes", terms);
}

/** The entries in the wanted rooms, and every room that the file names. */
export function readEntries(reading: Reading, bytes: Buffer): Listing {
  const { file, rooms, someRooms } = reading;
  const listing = readListing(reading, bytes);
  checkSize(file, listing.entries);
  return rooms ? { ...listing, entries: inRooms(file, listing, rooms, someRooms) } : listing;
}
