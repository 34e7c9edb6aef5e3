// The shape of a rule file. What depends on several keys at once is checked as the rule is compiled.
import * as z from "zod";
import { LEVELS } from "../alert.ts";
import { duration } from "../config/fields.ts";
import { selectorSchema, type Selector } from "../selector.ts";
import { likelyWord, suggest } from "../suggest.ts";
import { ruleFacts } from "./facts.ts";
import { DECORATORS, operatorFault, OPERATORS } from "./operators.ts";
import { pathFault } from "./path.ts";

export interface ParamsSpec {
  average?: number;
  minimum?: number;
  maximum?: number;
  change?: number;
  forecast?: number;
  over?: number;
  label?: string;
  select?: Selector;
  where?: ConditionSpec;
  of?: string | FactSpec;
  [instanceParam: string]: unknown;
}

export interface FactSpec {
  fact: string;
  params?: ParamsSpec;
  path?: string;
}

export interface ConditionSpec extends Partial<FactSpec> {
  name?: string;
  all?: ConditionSpec[];
  any?: ConditionSpec[];
  not?: ConditionSpec;
  condition?: string;
  operator?: string;
  value?: FactSpec | string | number | boolean | null | unknown[];
}

function textWithout(faultOf: (text: string) => string | undefined): z.ZodString {
  return z.string().superRefine((text, context) => {
    const message = faultOf(text);
    if (message) context.addIssue({ code: "custom", message });
  });
}

const factNames = [...ruleFacts.keys()];
const FAMILIES = new Set(factNames.map((name) => name.split(".")[0]!));

export function unknownFact(name: string): string | undefined {
  if (ruleFacts.has(name)) return undefined;
  // People guess at a quantity's name more often than they mistype it: "cpu.usage", "memoryUsed", "disk.freePercent".
  const family = likelyWord(/^[A-Za-z][a-z]*/.exec(name)?.[0] ?? "", FAMILIES);
  const kin = factNames.filter((each) => each.startsWith(`${family}.`));
  const remedy = suggest(name, factNames) || (kin.length > 0 ? `; there are ${kin.join(", ")}` : "");
  return `unknown fact "${name}"${remedy || "; `wakeherd facts` lists them"}`;
}

const fact = textWithout(unknownFact).meta({ enum: factNames });
const path = textWithout(pathFault).describe("Picks a part of an object, as in $.cpu.cores");
const operator = textWithout(operatorFault).meta({
  examples: OPERATORS,
  pattern: `^((${DECORATORS.join("|")}):)*(${OPERATORS.join("|")})$`,
});
const priority = z.union([z.number().min(1), z.string().regex(/^[1-9]\d*$/)], { error: "must be a number from 1 up" });
const textOrNumber = z.union([z.string().min(1, "is empty"), z.number()], { error: "must be text in quotes" });
const instanceParams = [...ruleFacts.values()].flatMap(({ param }) => param ?? []);

// A stray param is refused as the rule is compiled, where it is known which ones its fact takes.
const params: z.ZodType<ParamsSpec> = z
  .looseObject({
    ...Object.fromEntries(instanceParams.map((name) => [name, textOrNumber.optional()])),
    metric: z
      .string()
      .regex(/^[^{*]+$/, "must be a name without labels or patterns")
      .optional()
      .describe("Only the series of this metric, written as name or check/name"),
    average: duration.optional().describe("The fact's mean over this long"),
    minimum: duration.optional().describe("The fact's lowest value over this long"),
    maximum: duration.optional().describe("The fact's highest value over this long"),
    change: duration.optional().describe("The fact now, less its value this long ago"),
    forecast: duration.optional().describe("The fact's forecast, from this much history"),
    over: duration.optional().describe("How much history filesystem.secondsUntilFull learns from"),
    label: z.string().min(1).optional().describe("The label whose values form the groups"),
    select: selectorSchema.optional().describe("The nodes that a group's fact counts. Default: those of the rule"),
    where: z.lazy(() => condition).optional(),
    of: z.union([fact, z.lazy(() => factReference)]).optional(),
  })
  .meta({ additionalProperties: false });

const factReference: z.ZodType<FactSpec> = z.strictObject({ fact, params: params.optional(), path: path.optional() });

const members = z.array(z.lazy(() => condition)).min(1, "is empty, which would be true of every node");

const condition: z.ZodType<ConditionSpec> = z.strictObject({
  all: members.optional(),
  any: members.optional(),
  not: z.lazy(() => condition).optional(),
  condition: z.string().optional().describe('The name of a condition under "define" in this file'),
  fact: fact.optional(),
  params: params.optional(),
  path: path.optional(),
  operator: operator.optional(),
  value: z.union([factReference, z.number(), z.boolean(), z.string(), z.null(), z.array(z.unknown())]).optional(),
  name: z.string().optional(),
  priority: priority.optional(),
});

export const STEP_TYPES = [
  "notify",
  "restart",
  "start",
  "stop",
  "reboot",
  "run",
  "wake",
  "shutdown",
  "power-cycle",
  "cordon",
  "drain",
  "uncordon",
] as const;

const event = z.strictObject({
  type: z.string().meta({ examples: [...STEP_TYPES] }),
  params: z.unknown().optional().describe('Such as { "service": "nginx" } or { "command": "clean-tmp" }'),
});

const define = z.record(z.string(), condition).describe("Named conditions, for every rule in this file");

export const definitionsSchema = z.strictObject({ $schema: z.string().optional(), define });

export const ruleSchema = z.strictObject({
  $schema: z.string().optional(),
  name: textOrNumber.optional().describe("Default: the file's name"),
  description: z.string().optional(),
  level: z.enum(LEVELS).default("warn"),
  priority: priority.optional().describe("Rules of higher priority are judged first"),
  select: selectorSchema.default({}),
  define: define.optional(),
  conditions: condition,
  for: duration.optional().describe("How long the conditions must hold on every sample"),
  clear: condition.optional().describe("What resolves the alert. Default: the conditions no longer hold"),
  message: z.string().max(1000).optional().describe("Can quote {node}, {value}, a param or any fact of the rule"),
  event,
  next: z.array(event).max(20).optional().describe("Further actions, run in order after the event"),
  escalation: z.array(event).max(20).optional().describe("Tried in turn once the tries of the event are used up"),
  emergency: z
    .boolean()
    .default(false)
    .describe("Its shutdown overrides users, jobs, load, budgets and the storm brake"),
  local: z.boolean().default(false).describe("The agent applies it while the collector is out of reach"),
  localAfter: duration.optional().describe("How long the collector must be out of reach first. Default: 15s"),
});

export type RuleSpec = z.output<typeof ruleSchema>;
export type EventSpec = z.output<typeof event>;
