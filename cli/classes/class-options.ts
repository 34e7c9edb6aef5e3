import type { Command } from "commander";
import { readTimeOfDay } from "../../collector/timetable/cells.ts";
import { DAYS, wallText, type ClassForm } from "../../collector/timetable/editing/class-form.ts";
import { weekdayReader } from "../../collector/timetable/words.ts";
import { Refusal } from "../../shared/refusal.ts";
import { parseTime } from "../../shared/time-text.ts";
import { argument } from "../arguments.ts";

/** Commander turns a parser's `null` into an empty text, so `false` stands for it. */
export interface ClassOptions extends Partial<Omit<ClassForm, "days" | "seats" | "until">> {
  repeat?: ClassForm["days"];
  seats?: number | false;
  until?: string | false;
}

export const localDate = argument((text) => wallText(parseTime(text)).slice(0, 10));
const clock = argument((text) => wallText(readTimeOfDay(text)).slice(11));

export const wholeNumber = argument((text) => {
  if (!/^\d{1,9}$/.test(text)) throw new Refusal("write a whole number");
  return Number(text);
});

const weekdays = argument((text) => {
  const days = text === "never" ? [] : weekdayReader([text])(text);
  if (!days) throw new Refusal("write days such as mon,thu or mon-fri");
  return days.map((day) => DAYS[day]!);
});

export function withClassOptions(command: Command): Command {
  return command
    .option("--title <text>")
    .option("--room <name>")
    .option(
      "--seats <count>",
      'how many it needs, or "all" for every node',
      (text) => text !== "all" && wholeNumber(text),
    )
    .option("--worker <type>", 'gives each seat a desktop of this worker type, or "" for none')
    .option("--image <name>", "for that type's start command")
    .option("--date <date>", "its day, or the first on which it may repeat", localDate)
    .option("--start <time>", "in the collector's time zone", clock)
    .option("--end <time>", "on the next day, unless it is after the start", clock)
    .option("--extra-days <count>", "whole days that it lasts beyond that", wholeNumber)
    .option("--repeat <days>", 'such as mon,thu or mon-fri, or "never"', weekdays)
    .option("--every-weeks <count>", "2 repeats every other week", wholeNumber)
    .option(
      "--until <date>",
      'the last day on which it may repeat, or "never"',
      (text) => text !== "never" && localDate(text),
    );
}

export function fieldsOf(options: ClassOptions): Partial<ClassForm> {
  const { title, room, seats, worker, image, date, start, end, extraDays, repeat: days, everyWeeks, until } = options;
  const limits = { seats: seats === false ? null : seats, until: until === false ? null : until };
  return { title, room, worker, image, date, start, end, extraDays, days, everyWeeks, ...limits };
}
