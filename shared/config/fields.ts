import { resolve } from "node:path";
import * as z from "zod";
import { DURATION_HINT, DURATION_PATTERN, parseDuration } from "../duration.ts";
import { messageOf } from "../refusal.ts";
import { namesIn } from "./file-ranges.ts";

/** Turns a parser that throws into a zod transform that reports. */
export function parsedBy<In, Out>(parse: (input: In) => Out): (input: In, context: z.core.$RefinementCtx) => Out {
  return (input, context) => {
    try {
      return parse(input);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
      return z.NEVER;
    }
  };
}

/** Text such as `1h30m`, read as milliseconds. Give a default with `.prefault("5m")`. */
export const duration = z
  .string({ error: `expected a duration in quotes: ${DURATION_HINT}` })
  .meta({ pattern: DURATION_PATTERN.source })
  .transform(parsedBy(parseDuration));

/** A host range or a list of them, read as the set of names. */
export const hostRange = z
  .union([z.string(), z.array(z.string())], { error: 'expected node names, such as "lab[01-30]", or a list of them' })
  .transform(parsedBy((ranges) => namesIn([ranges].flat().join(","))));

export const host = z.union([z.hostname(), z.ipv6()], { error: "must be a host name or an IP address" });

/** A path, read as absolute. `folder` is that of the file in which it stands. */
export function pathFrom(folder: string): z.ZodType<string, string> {
  return z
    .string()
    .min(1)
    .transform((file) => resolve(folder, file));
}
