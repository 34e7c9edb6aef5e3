import * as z from "zod";
import { classForm } from "./class-form.ts";

const local = z.string().describe("In the pool's time zone, such as 2027-03-01T09:00");

const sessionSchema = z.object({
  id: z.string().nullable().describe("null for a patch window, which is set in the config"),
  title: z.string(),
  room: z.string(),
  seats: z.number().nullable().describe("null needs every node"),
  worker: z.string().describe("The worker type of its desktops, if it has any"),
  image: z.string(),
  start: z.iso.datetime(),
  end: z.iso.datetime(),
  localStart: local,
  localEnd: local,
  source: z.enum(["timetable", "import", "entered", "patch"]),
  importName: z.string().nullable(),
  repeats: z.boolean(),
  changed: z.boolean().describe("It differs from its file or its series"),
  series: classForm.nullable().describe("The whole class, if it was entered"),
});

export const calendarSchema = z.object({
  pool: z.string(),
  timeZone: z.string(),
  now: local,
  timetable: z.string().nullable().describe("The pool's file, or the host of its URL"),
  complete: z.boolean().describe("False while the timetable has never been read"),
  faults: z.array(z.string()),
  days: z.array(z.object({ date: z.iso.date(), closed: z.boolean().describe("A holiday, or out of term") })),
  classes: z.array(sessionSchema),
  leftOut: z.int().describe("How many more classes there are than the 5,000 that are listed"),
});

export const changesSchema = z.array(
  z.object({
    id: z.int(),
    time: z.iso.datetime(),
    by: z.string(),
    summary: z.string(),
    lapsed: z.boolean().describe("The class that it changed is no longer in its file as it was"),
  }),
);

export const importSchema = z.object({
  imported: z.boolean(),
  replaces: z.boolean().describe("It takes the place of an import of the same name"),
  added: z.int(),
  known: z.int().describe("Classes that the calendar has already, which are not held twice"),
  dropped: z.int().describe("Classes that only the replaced import had"),
  rooms: z.array(z.string()).describe("Up to 500 of the rooms that the file names"),
  classes: z
    .array(
      z.object({
        title: z.string(),
        room: z.string(),
        seats: z.number().nullable(),
        repeats: z.boolean(),
        known: z.boolean(),
        next: z
          .object({ start: local, end: local })
          .nullable()
          .describe("null if it is not held in the next two years"),
      }),
    )
    .describe("The first 100"),
});

export type SessionJson = z.infer<typeof sessionSchema>;
export type CalendarJson = z.infer<typeof calendarSchema>;
export type ChangesJson = z.infer<typeof changesSchema>;
export type ImportJson = z.infer<typeof importSchema>;
