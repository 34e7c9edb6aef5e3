import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { loadTimetable } from "../../collector/timetable/load.ts";
import { timetableSettings } from "../../collector/timetable/settings.ts";
import { scratch } from "../support/core.ts";

export const settingsOf = (fields, folder = "/") => z.strictObject(timetableSettings(folder)).parse(fields);

const short = (time) => new Date(time).toISOString().slice(5, 16).replace("T", " ");

/** One line a session, in UTC. */
export const linesOf = (sessions) =>
  sessions.map(({ start, end, title, room, seats, worker, image }) =>
    [`${short(start)} to ${short(end)}`, title, room, seats, worker, image]
      .filter((each) => each !== undefined && each !== "")
      .join(" | "),
  );

/** The default span is the week from Monday 1 March 2027. */
export async function listed(
  text,
  { from = "2027-03-01", to = "2027-03-08", zone = "UTC", files = {}, ...fields } = {},
) {
  const folder = scratch();
  for (const [name, content] of Object.entries({ ...files, t: text })) writeFileSync(join(folder, name), content);
  const timetable = await loadTimetable(settingsOf({ timetable: "t", ...fields }, folder), zone);
  return linesOf(timetable.between(Date.parse(from), Date.parse(to)));
}

/** Each event is its lines, parted by spaces before a property's name. */
export function calendar(events, head = "") {
  const blocks = events.map((event) => `BEGIN:VEVENT ${event} END:VEVENT`);
  return `${["BEGIN:VCALENDAR", head, ...blocks, "END:VCALENDAR"]
    .filter(Boolean)
    .join(" ")
    .replaceAll(/ (?=[A-Z-]{3,}[:;])/g, "\r\n")}\r\n`;
}
