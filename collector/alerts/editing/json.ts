import * as z from "zod";
import { LEVELS } from "../../../shared/alert.ts";
import { faultSchema } from "../rule-json.ts";

const origin = z
  .enum(["own", "shipped", "changed"])
  .describe("A shipped file is replaced by an upgrade. Saving one makes a changed copy, which is not.");

export const ruleFilesSchema = z.object({
  folder: z.string(),
  files: z.array(z.object({ name: z.string(), origin, faults: z.array(faultSchema) })),
});

export const ruleFileSchema = z.object({
  name: z.string().describe("Its path from the rules folder"),
  path: z.string().describe("Where it is saved on the collector's host"),
  origin,
  readOnly: z.string().nullable().describe("Why it cannot be saved, if it cannot"),
  text: z.string(),
  version: z.string().nullable().describe("Changes with its content. null if there is no such file."),
});

export const checkSchema = z.object({
  faults: z.array(faultSchema),
  rules: z.array(z.object({ name: z.string(), level: z.enum(LEVELS) })).describe("In order; none if there are faults"),
});

const outlookSchema = z.object({
  rule: z.string(),
  from: z.enum(LEVELS).nullable().describe("Its level now, or null for a new rule"),
  plan: z.string().describe("What it does when it fires"),
  nodes: z.int().describe("How many nodes it selects"),
  count: z.int().describe("How many alerts it has now, of which `now` lists up to 100"),
  now: z.array(
    z.object({
      node: z.string().nullable(),
      message: z.string(),
      action: z.string(),
      gate: z.enum(["passes", "waits", "refuses"]),
      reason: z.string(),
    }),
  ),
});

export const savingSchema = z.object({
  saved: z.boolean().describe("False if rules would begin to act and `act` was not given; nothing was written then"),
  acting: z.array(outlookSchema).describe("If not saved: the rules that would begin to act, or act differently"),
  file: ruleFileSchema,
});

export const vocabularySchema = z.object({
  keys: z.record(z.enum(["rule", "condition", "params", "event", "select"]), z.record(z.string(), z.string())),
  facts: z.array(
    z.object({
      name: z.string(),
      type: z.string(),
      unit: z.string(),
      description: z.string(),
      param: z.string().optional().describe("What tells its instances apart"),
      params: z.array(z.string()).describe("All that it takes"),
      values: z.array(z.string()).optional(),
      instances: z.array(z.string()).describe("Some values of its param in this fleet"),
    }),
  ),
  operators: z.array(z.string()),
  decorators: z.array(z.string()),
  actions: z.array(z.string()),
  fleet: z.object({
    services: z.array(z.string()),
    commands: z.array(z.string()),
    domains: z.array(z.string()),
    labels: z.record(z.string(), z.array(z.string())),
  }),
});

export type RuleFilesJson = z.infer<typeof ruleFilesSchema>;
export type RuleFileJson = z.infer<typeof ruleFileSchema>;
export type CheckJson = z.infer<typeof checkSchema>;
export type OutlookJson = z.infer<typeof outlookSchema>;
export type SavingJson = z.infer<typeof savingSchema>;
export type VocabularyJson = z.infer<typeof vocabularySchema>;
