import { resolve } from "node:path";
import * as z from "zod";
import { parsedBy } from "../../shared/config/fields.ts";
import { Refusal } from "../../shared/refusal.ts";
import { parseTime } from "../../shared/time-text.ts";
import { maintenanceWindow } from "../actions/maintenance.ts";

/** Whole days, both included, each as the Unix ms of its midnight in UTC. */
export interface DateSpan {
  from: number;
  to: number;
}

function parseDate(text: string): number {
  const date = parseTime(text);
  if (date % 86_400_000 !== 0) throw new Refusal(`"${text}" has a time of day; write a date, such as 2027-03-01`);
  return date;
}

function parseSpan(span: string | { from: string; to: string }): DateSpan {
  const [first, last = first] = typeof span === "string" ? span.split(/\.\.| to | [-–] /) : [span.from, span.to];
  const [from, to] = [parseDate(first!), parseDate(last!)];
  if (to < from) throw new Refusal(`the span ends (${last}) before it begins (${first})`);
  return { from, to };
}

function parseSource(text: string, folder: string): string {
  if (!/^[a-z][a-z\d+.-]*:\/\//i.test(text)) return resolve(folder, text);
  const url = URL.parse(text.replace(/^webcals?:/i, "https:"));
  // The text is left out of the message, because such a URL is often the only secret of a calendar.
  if (!url || !/^https?:$/.test(url.protocol)) throw new Refusal("write a path, or an http, https or webcal URL");
  return url.href;
}

const span = z.union(
  [z.string(), z.strictObject({ from: z.string().describe("The first day"), to: z.string().describe("The last day") })],
  {
    error: 'expected a date, "2027-03-01 to 2027-06-18" or { "from": DATE, "to": DATE }',
  },
);
const isSource = (text: string): boolean => /:\/\/|\.[a-z]{3,4}$/i.test(text);

const patchWindow = z
  .strictObject({
    days: z.array(z.string()).optional().describe("The days on which it opens (default: every day)"),
    from: z.string().describe('"22:00", or "2027-03-14 22:00" for a window that opens once'),
    to: z.string().describe("When it closes, written as from is"),
  })
  .transform((window): z.input<typeof maintenanceWindow> => window)
  .pipe(maintenanceWindow);

const fields = (folder: string) => ({
  timetable: z
    .string()
    .min(1)
    .transform(parsedBy((text) => parseSource(text, folder)))
    .optional()
    .describe("A CSV or iCalendar file, or its http, https or webcal URL"),
  room: z
    .union([z.string().trim().min(1), z.array(z.string().trim().min(1)).min(1)])
    .transform((rooms) => [rooms].flat())
    .optional()
    .describe("Takes only this room's classes, or these rooms', from the timetable"),
  terms: z
    .array(span.transform(parsedBy(parseSpan)))
    .default([])
    .describe("Repeating classes are held only within these dates (default: all year)"),
  holidays: z
    .array(
      span.transform(
        parsedBy((each) => (typeof each === "string" && isSource(each) ? parseSource(each, folder) : parseSpan(each))),
      ),
    )
    .default([])
    .describe("Dates, spans of dates, and calendar files or URLs of the days without repeating classes"),
  patchWindows: z.array(patchWindow).default([]).describe("When every node is on for updates, in term or not"),
});

/** The fields to spread into a pool's schema. Paths are taken from `folder`. */
export function timetableSettings(folder: string): ReturnType<typeof fields> {
  return fields(folder);
}

export type TimetableSettings = z.output<z.ZodObject<ReturnType<typeof fields>>>;
