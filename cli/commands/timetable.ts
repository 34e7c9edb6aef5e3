import type { Command } from "commander";
import { Temporal } from "temporal-polyfill";
import * as z from "zod";
import { loadTimetable } from "../../collector/timetable/load.ts";
import { timetableSettings } from "../../collector/timetable/settings.ts";
import { MINUTE, namedZone, type Zone } from "../../collector/timetable/zone.ts";
import { Refusal } from "../../shared/refusal.ts";
import { argument } from "../arguments.ts";
import { withExamples } from "../examples.ts";
import { printJson, printTable } from "../output.ts";
import { timeInZone } from "../time-in-zone.ts";

interface Options {
  from: (zone: Zone) => number;
  to: (zone: Zone) => number;
  zone: string;
  room?: string[];
  term?: string[];
  json?: boolean;
}

const zoneName = argument((name) => {
  try {
    return Temporal.Now.zonedDateTimeISO(name).timeZoneId;
  } catch {
    throw new Refusal(`"${name}" is not a time zone; use a name such as Europe/Berlin or UTC`);
  }
});

function isoText(instant: number, zone: Zone): string {
  const offset = Math.round(zone(instant) / MINUTE) * MINUTE;
  const clock = new Date(instant + offset).toISOString().slice(0, -5);
  return `${clock}${offset < 0 ? "-" : "+"}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
}

export function define(command: Command): void {
  withExamples(command, {
    "One week of one room": "wakeherd timetable week.csv --from 2027-03-01 --to 2027-03-08 --room B12",
    "A file that counts in weeks of term":
      "wakeherd timetable week.csv --from 2027-04-05 --to 2027-04-12 --term 2027-03-01..2027-06-18",
  })
    .argument("<file>", "a CSV or iCalendar file, or its URL")
    .requiredOption("--from <time>", "list what overlaps the span from here, such as 2027-03-01", timeInZone)
    .requiredOption("--to <time>", "up to here; a date means its first moment", timeInZone)
    .option("--zone <zone>", "for times that name none, and for the output", zoneName, Temporal.Now.timeZoneId())
    .option("--room <name...>", "list only these rooms' classes")
    .option(
      "--term <span...>",
      "repeating classes are held only then, and weeks count from there: 2027-03-01..2027-06-18",
    )
    .option("--json", "print JSON")
    .action(async (file: string, options: Options) => {
      const zone = namedZone(options.zone);
      const [from, to] = [options.from(zone), options.to(zone)];
      if (to <= from) command.error("error: --to must be later than --from");
      const settings = z
        .object(timetableSettings("."))
        .safeParse({ timetable: file, room: options.room, terms: options.term });
      if (!settings.success) command.error(`error: ${settings.error.issues[0]!.message}`);
      const timetable = await loadTimetable(settings.data, options.zone);
      const rows = timetable
        .between(from, to)
        .map(({ start, end, title, room = null, seats = null, worker, image }) => ({
          start: isoText(start, zone),
          end: isoText(end, zone),
          title,
          room,
          seats,
          worker,
          image,
        }));
      if (options.json) return printJson(rows);
      printTable(
        rows,
        {
          START: (row) => row.start,
          END: (row) => row.end,
          TITLE: (row) => row.title,
          ROOM: (row) => row.room,
          SEATS: (row) => row.seats,
        },
        "No classes fall in this span.",
      );
    });
}
