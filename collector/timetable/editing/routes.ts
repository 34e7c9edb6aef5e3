import * as z from "zod";
import { route, type Route } from "../../api/routes.ts";
import type { PoolCalendar } from "./calendar.ts";
import { addClass, changeClass, removeClass, undo } from "./change-classes.ts";
import { BLANK } from "./blank-class.ts";
import { classForm, localDate } from "./class-form.ts";
import { importClasses } from "./import-classes.ts";
import { calendarSchema, changesSchema, importSchema, type ChangesJson } from "./json.ts";
import { calendarJson, changesJson } from "./listing.ts";

const ofPool = z.strictObject({ pool: z.string() });
const ofClass = z.object({ id: z.string().max(100).describe("As GET /classes lists it") });
const SERIES = "The whole series, and not only this session";

const upload = ofPool.extend({
  name: z.string().trim().min(1).max(200).describe("An import replaces the one of the same name"),
  base64: z
    .string()
    .regex(/^[A-Za-z\d+/]*={0,2}$/, "must be base64")
    .describe("A CSV or iCalendar file of up to 8 MiB"),
  rooms: z.array(z.string().trim().min(1)).max(100).optional().describe("Default: the pool's rooms. None: every room."),
  dryRun: z.boolean().default(false),
});

/** Each change answers with the pool's changes as they then are. */
export function classRoutes(calendarOf: (pool: string) => PoolCalendar): Route[] {
  const after = (pool: string, change: (calendar: PoolCalendar) => void): ChangesJson => {
    change(calendarOf(pool));
    return changesJson(calendarOf(pool));
  };
  return [
    route({
      method: "GET",
      path: "/classes",
      scope: "read",
      summary: "List a pool's classes on some days, by default this week's",
      query: ofPool.extend({ from: localDate.optional(), days: z.coerce.number().int().min(1).max(62).default(7) }),
      answer: calendarSchema,
      handle: ({ query }) => calendarJson(calendarOf(query.pool), query.from, query.days),
    }),
    route({
      method: "POST",
      path: "/classes",
      scope: "timetables",
      summary: "Enter a class",
      body: ofPool.extend({ class: classForm.partial().required({ date: true, start: true, end: true }) }),
      answer: changesSchema,
      handle: ({ body, actor }) =>
        after(body.pool, (calendar) => addClass(calendar, actor, { ...BLANK, ...body.class })),
    }),
    route({
      method: "POST",
      path: "/classes/import",
      scope: "timetables",
      summary: "Import a CSV or iCalendar file, or with dryRun preview that",
      body: upload,
      mostBodyKiB: 11 * 1024,
      answer: importSchema,
      handle({ body: { pool, name, base64, rooms = null, dryRun }, actor }) {
        return importClasses(calendarOf(pool), actor, { name, bytes: Buffer.from(base64, "base64"), rooms, dryRun });
      },
    }),
    route({
      method: "GET",
      path: "/classes/changes",
      scope: "read",
      summary: "List what has been entered, changed, deleted and imported in a pool's calendar",
      query: ofPool,
      answer: changesSchema,
      handle: ({ query }) => changesJson(calendarOf(query.pool)),
    }),
    route({
      method: "DELETE",
      path: "/classes/changes/:id",
      scope: "timetables",
      summary: "Undo a change or an import",
      params: z.object({ id: z.coerce.number().int() }),
      query: ofPool,
      answer: changesSchema,
      handle: ({ params, query, actor }) => after(query.pool, (calendar) => undo(calendar, actor, params.id)),
    }),
    route({
      method: "PUT",
      path: "/classes/:id",
      scope: "timetables",
      summary: "Change the given fields of a class",
      params: ofClass,
      body: ofPool.extend({
        series: z.boolean().default(false).describe(SERIES),
        class: classForm.partial().refine((fields) => Object.keys(fields).length > 0, "give a field to change"),
      }),
      answer: changesSchema,
      handle: ({ params, body, actor }) =>
        after(body.pool, (calendar) => changeClass(calendar, actor, params.id, body.series, body.class)),
    }),
    route({
      method: "DELETE",
      path: "/classes/:id",
      scope: "timetables",
      summary: "Delete a class",
      params: ofClass,
      query: ofPool.extend({ series: z.stringbool().default(false).describe(SERIES) }),
      answer: changesSchema,
      handle: ({ params, query, actor }) =>
        after(query.pool, (calendar) => removeClass(calendar, actor, params.id, query.series)),
    }),
  ];
}
