import * as z from "zod";
import type { Step } from "../../shared/action.ts";
import { LEVELS } from "../../shared/alert.ts";
import type { ExplainedCondition } from "../../shared/rules/explain.ts";
import { STEP_TYPES } from "../../shared/rules/schema.ts";
import { labelsShape } from "../api/shapes.ts";
import { evidenceJson } from "./alert-json.ts";

export const faultSchema = z.object({ file: z.string(), line: z.int(), column: z.int(), cause: z.string() });

export const rulesSchema = z.object({
  rules: z.array(
    z.object({
      name: z.string(),
      level: z.enum(LEVELS),
      description: z.string(),
      local: z.boolean(),
      forMs: z.number(),
      file: z.string().describe("Its path on the collector's host"),
      fileName: z.string().describe("Its path from the rules folder"),
      nodes: z.int().describe("How many nodes it selects"),
      firing: z.int().describe("How many of its alerts are firing"),
      unmatched: z.array(z.string()).describe("The facts that name an instance which none of its nodes has"),
    }),
  ),
  faults: z.array(faultSchema),
});

const condition: z.ZodType<ExplainedCondition> = z.object({
  text: z.string(),
  name: z.string().nullable(),
  result: z.union([z.boolean(), z.literal("unknown")]),
  members: z.array(z.lazy(() => condition)),
});

export const explanationSchema = z.object({
  rule: z.string(),
  node: z.string(),
  skipped: z.string().nullable().describe("Why the rule is not judged for this node at all, if it is not"),
  instances: z.array(
    z.object({
      instance: z.string(),
      state: z.enum(["quiet", "pending", "firing", "unknown"]),
      reason: z.string(),
      facts: z.array(evidenceJson.extend({ missing: z.string().nullable() })),
      conditions: condition,
      clear: condition.nullable(),
    }),
  ),
});

export type ExplanationJson = z.infer<typeof explanationSchema>;

const step: z.ZodType<Step> = z.union([
  z.object({ type: z.enum(["restart", "start", "stop"]), service: z.string() }),
  z.object({ type: z.literal("run"), command: z.string() }),
  z.object({
    type: z.enum(STEP_TYPES).exclude(["restart", "start", "stop", "run"]),
    emergency: z.boolean().optional(),
    reason: z.string().optional(),
    resume: z.boolean().optional(),
  }),
]);

export const transitionSchema = z.object({
  rule: z.string(),
  time: z.iso.datetime(),
  state: z.enum(["firing", "resolved", "withdrawn"]),
  node: z.string().nullable(),
  level: z.enum(LEVELS),
  instance: labelsShape,
  message: z.string(),
  actions: z.array(step).describe("What it would have asked the gate for"),
});
