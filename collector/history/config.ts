import * as z from "zod";
import { duration, parsedBy } from "../../shared/config/fields.ts";
import { Refusal } from "../../shared/refusal.ts";

const SIZE_PATTERN = /^(\d+(?:\.\d+)?) ?([MGT])(i?)B?$/i;
const SIZE_HINT = 'write a size in quotes, such as "500MB", "20GB" or "1TiB"';

function parseSize(text: string): number {
  const [, amount, prefix, binary] = SIZE_PATTERN.exec(text) ?? [];
  if (!prefix) throw new Refusal(`"${text}" is not a size: ${SIZE_HINT}`);
  return Math.round(Number(amount) * (binary ? 1024 : 1000) ** (2 + "MGT".indexOf(prefix.toUpperCase())));
}

const KEEP_HINT = 'give an age for each tier, such as { "raw": "14d", "minutes": "90d", "hours": "730d" }';
const age = duration.refine((ms) => ms >= 600_000, "must be at least 10m");

export const historyConfig = z
  .strictObject({
    keep: z
      .strictObject(
        {
          raw: age.prefault("14d").describe("Every reading"),
          minutes: age.prefault("90d").describe("Each minute's minimum, mean and maximum"),
          hours: age.prefault("730d").describe("Each hour's minimum, mean and maximum"),
        },
        { error: (issue) => (issue.code === "invalid_type" ? KEEP_HINT : undefined) },
      )
      .prefault({})
      .describe("How long each tier is kept"),
    maxSize: z
      .string({ error: SIZE_HINT })
      .transform(parsedBy(parseSize))
      .refine((bytes) => bytes >= 10_000_000, "must be at least 10MB")
      .optional()
      .describe("The most that the database may take. Default: half of the room that its disk has for it"),
  })
  .prefault({});

export type HistoryConfig = z.output<typeof historyConfig>;
