import * as z from "zod";
import { gateConfig } from "../../collector/actions/config.ts";
import { LEVELS } from "../../shared/alert.ts";
import { duration, hostRange, parsedBy } from "../../shared/config/fields.ts";
import { STEP_TYPES } from "../../shared/rules/schema.ts";
import { parseTime } from "../../shared/time-text.ts";

const ramp = z.strictObject({ to: z.number(), over: duration }).describe("Moves evenly from the present value");

const expectedAlert = z.strictObject({
  rule: z.string().optional(),
  node: z.string().optional(),
  state: z.enum(["pending", "firing", "unknown"]).default("firing"),
  level: z.enum(LEVELS).optional(),
  instance: z.string().optional().describe("The mount, service, device or label value"),
  domain: z.string().optional(),
  message: z.string().optional(),
});

const expectedAction = z.strictObject({
  rule: z.string().optional(),
  node: z.string().optional(),
  action: z.enum(STEP_TYPES).optional(),
  target: z.string().optional().describe("The service or named command"),
  outcome: z.enum(["proposed", "pending", "succeeded", "failed", "refused"]).optional(),
  code: z.string().optional().describe("The reason as a fixed word, such as protected or storm"),
});

const step = z.strictObject({
  at: duration.describe("The time since the test began"),
  nodes: hostRange.optional().describe("The nodes that the facts are for. Default: all"),
  facts: z
    .record(z.string(), z.union([ramp, z.number(), z.boolean(), z.string(), z.null()]))
    .default({})
    .describe('Such as "filesystem.usedPercent[/home]": 97. Each keeps its value until changed; null is missing'),
  pause: z.boolean().optional().describe("Starts or ends the global pause"),
  alerts: z.array(expectedAlert).optional().describe("Every alert that is open now"),
  actions: z.array(expectedAction).optional().describe("The whole action log so far, oldest first"),
});

const node = z.strictObject({
  domain: z.string().default("default"),
  labels: z.record(z.string(), z.string()).default({}),
  protected: z.boolean().default(false),
  hostsCollector: z.boolean().default(false),
  approved: z.boolean().default(true),
  services: z.array(z.string()).optional().describe("If this, commands or reboot is given, it allows only those"),
  commands: z.array(z.string()).optional(),
  reboot: z.boolean().optional(),
  checks: z.record(z.string(), z.string()).default({}).describe("The service that each check watches"),
});

const test = z.strictObject({
  name: z.string().min(1),
  every: duration.prefault("1s").describe("The time between samples"),
  start: z.string().transform(parsedBy(parseTime)).prefault("2030-01-07T12:00:00Z").describe("UTC if it has no offset"),
  gate: gateConfig.prefault({}).describe("As in the collector's config"),
  nodes: z.record(z.string(), node).prefault({ n1: {} }).describe("By name or host range"),
  steps: z.array(step).min(1, "is empty"),
});

export const ruleTestSchema = z.strictObject({
  $schema: z.string().optional(),
  rules: z
    .union([z.string(), z.array(z.string()).min(1)])
    .optional()
    .describe("Files or folders. Default: NAME.json beside NAME.test.json"),
  tests: z.array(test).min(1, "is empty"),
});

export type TestSpec = z.output<typeof test>;
export type StepSpec = z.output<typeof step>;
export type NodeSpec = z.output<typeof node>;
