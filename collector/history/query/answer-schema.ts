import * as z from "zod";

const texts = z.record(z.string(), z.string());

export const querySeriesSchema = z.object({
  node: z.string().describe("`*` for an aggregate that is not by node"),
  fact: z.string(),
  params: texts,
  unit: z.string(),
  stepMs: z.number().optional().describe("Absent if every reading is a point"),
  group: texts.optional().describe("What the members of an aggregate have in common"),
  series: z.int().optional().describe("How many series went into an aggregate"),
  coarse: z
    .array(z.object({ until: z.number(), stepMs: z.number() }))
    .optional()
    .describe("Before these times the points have longer steps, since finer history has expired; from the earliest"),
  damaged: z.int().optional().describe("How many chunks in the range could not be read"),
  incomplete: z.string().optional().describe("Why the remote store gave nothing"),
  points: z
    .array(
      z.union([
        z.tuple([z.number(), z.number().or(z.string())]),
        z.tuple([z.number(), z.number(), z.number(), z.number()]),
      ]),
    )
    .describe("Unix ms and the value, and with bands the minimum and maximum. True and false are 1 and 0"),
});

export type QuerySeries = z.output<typeof querySeriesSchema>;
