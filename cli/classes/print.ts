import type { CalendarJson, ChangesJson, ImportJson } from "../../collector/timetable/editing/json.ts";
import { printLine, printTable } from "../output.ts";

const weekday = new Intl.DateTimeFormat("en", { weekday: "short", timeZone: "UTC" });

function when(start: string, end: string): string {
  const ending = end.slice(0, 10) === start.slice(0, 10) ? end.slice(11) : end.replace("T", " ");
  return `${weekday.format(Date.parse(`${start}Z`))} ${start.replace("T", " ")} to ${ending}`;
}

export function printCalendar({ classes, timeZone, faults, leftOut }: CalendarJson): void {
  printTable(
    classes,
    {
      [`WHEN (${timeZone})`]: ({ localStart, localEnd }) => when(localStart, localEnd),
      TITLE: ({ title }) => title,
      ROOM: ({ room }) => room || null,
      SEATS: ({ seats }) => seats ?? "all",
      REPEATS: ({ repeats }) => (repeats ? "yes" : "no"),
      FROM: ({ source, importName, changed }) => `${importName ?? source}${changed ? ", changed" : ""}`,
      ID: ({ id }) => id,
    },
    "No classes fall on these days.",
  );
  if (leftOut > 0) printLine(`And ${leftOut} more; ask for fewer days.`);
  for (const fault of faults) printLine(fault);
}

export function printChanges(changes: ChangesJson): void {
  printTable(
    changes,
    {
      CHANGE: ({ id }) => id,
      TIME: ({ time }) => time,
      BY: ({ by }) => by,
      WHAT: ({ summary, lapsed }) => `${summary}${lapsed ? " (its file no longer has that class)" : ""}`,
    },
    "Nothing has been changed.",
  );
}

export function printImport({ classes, imported, replaces, added, known, dropped }: ImportJson): void {
  printTable(
    classes,
    {
      TITLE: ({ title }) => title,
      ROOM: ({ room }) => room || null,
      SEATS: ({ seats }) => seats ?? "all",
      REPEATS: ({ repeats }) => (repeats ? "yes" : "no"),
      NEXT: ({ next }) => (next ? when(next.start, next.end) : "never"),
    },
    "The file has no class that is held.",
  );
  const earlier = replaces ? ` It replaces the import of that name, of whose classes ${dropped} go.` : "";
  printLine(`${imported ? "Imported" : "Would import"} ${added}; ${known} more are in the calendar already.${earlier}`);
}
