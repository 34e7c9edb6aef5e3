import { resolve } from "node:path";
import * as z from "zod";
import { duration } from "./fields.ts";

/** The system bus lets a connection have 512 match rules, and each unit takes two. */
export const MOST_ENTRIES = 250;
const DAY_MS = 86_400_000;

export const entryName = z.string().regex(/^\w[\w.@:-]{0,63}$/, "must be up to 64 letters, digits and _ . @ : -");

export const timeSpan = duration.refine((ms) => ms >= 50 && ms <= DAY_MS, "must be between 50ms and 1d");

export const argv = z
  .array(z.string().regex(/^[^\0]*$/, "cannot hold a NUL"), {
    error: 'must be a list of a program and its arguments, such as ["/opt/app/start", "--quiet"]; no shell reads it',
  })
  .refine((words) => Boolean(words[0]), "must name a program first");

/** A program that is named by a path is found from `folder`, and any other on the PATH. */
export function argvFrom(folder: string, [file = "", ...args]: readonly string[]): string[] {
  return [file.includes("/") ? resolve(folder, file) : file, ...args];
}

/** An object of entries by name, empty unless given. */
export function byName<Entry>(entry: z.ZodType<Entry>): z.ZodType<Record<string, Entry>> {
  return z
    .record(entryName, entry)
    .refine((all) => Object.keys(all).length <= MOST_ENTRIES, `must have at most ${MOST_ENTRIES} entries`)
    .default({});
}

/** Reports a fault at one key of the object that a transform is reading. */
export function faultAt(context: z.core.$RefinementCtx, key: string | undefined, message: string): never {
  context.addIssue({ code: "custom", path: key === undefined ? [] : [key], message });
  return z.NEVER;
}
