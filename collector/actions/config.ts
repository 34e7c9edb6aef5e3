import * as z from "zod";
import { duration } from "../../shared/config/fields.ts";
import { formatDuration } from "../../shared/duration.ts";
import { selectorSchema } from "../../shared/selector.ts";
import { DEFAULT_TRY_LIMITS, type TryLimits } from "../../shared/tries.ts";
import { maintenanceWindow } from "./maintenance.ts";

const AMOUNT_HINT = 'must be a whole number such as 2, or a whole percentage in quotes such as "25%"';

export const amount = z.union(
  [z.int().min(0, AMOUNT_HINT), z.string().regex(/^(100|\d{1,2}) ?%$/, AMOUNT_HINT)],
  AMOUNT_HINT,
);

export const budgetLimits = {
  minAvailable: amount.optional().describe('How many must stay available, as a count or such as "80%"'),
  maxUnavailable: amount.optional().describe("In its place: how many may be unavailable at once"),
};
export type BudgetLimits = z.output<z.ZodObject<typeof budgetLimits>>;

export const ONE_LIMIT = 'must have exactly one of "minAvailable" and "maxUnavailable"';
export const hasOneLimit = ({ minAvailable, maxUnavailable }: BudgetLimits): boolean =>
  (minAvailable === undefined) !== (maxUnavailable === undefined);

const budget = z
  .strictObject({
    select: selectorSchema.prefault({}).describe("The nodes that it covers (default: all)"),
    service: z
      .string()
      .trim()
      .min(1, "must name a service, or be left out")
      .optional()
      .describe("Count this service on those nodes, instead of the nodes"),
    ...budgetLimits,
  })
  .refine(hasOneLimit, ONE_LIMIT);

const tries = z
  .strictObject({
    backoff: duration
      .prefault(formatDuration(DEFAULT_TRY_LIMITS.backoffMs))
      .describe("The wait after a first try; it doubles with each further one"),
    perHour: z.int().min(1).max(100).default(DEFAULT_TRY_LIMITS.perHour).describe("The most tries on one target"),
  })
  .transform(({ backoff, perHour }): TryLimits => ({ backoffMs: backoff, perHour }));

const stormBrake = z.strictObject({
  overPercent: z.number().min(0).max(100).default(45).describe("It trips when over this share is unhealthy"),
  overNodes: z.int().min(0).default(3).describe("It trips only when more nodes than this are unhealthy"),
  settle: duration.prefault("2m").describe("How long it goes on holding after the storm"),
  holds: z.enum(["fleet", "domain"]).default("fleet").describe("Where a storm in one domain holds automatic actions"),
});

/** The `gate` key of the collector's config. */
export const gateConfig = z
  .strictObject({
    dryRun: z.boolean().default(false).describe("Log what would be done, and do nothing"),
    concurrency: z.int().min(1).default(20).describe("The most actions in flight in the whole fleet"),
    confirmWithin: duration.prefault("30s").describe("The time for an action to show its effect"),
    rebootWithin: duration.prefault("10m").describe("The time for a rebooted node to come back"),
    tries: tries.prefault({}).describe("How often an automatic action is repeated"),
    stormBrake: stormBrake.prefault({}).describe("Holds automatic actions while many nodes are unhealthy"),
    budgets: z.record(z.string().min(1), budget).default({}).describe("Disruption budgets, by name"),
    maintenance: z.record(z.string().min(1), maintenanceWindow).default({}).describe("Maintenance windows, by name"),
  })
  .prefault({});

export type GateConfig = z.output<typeof gateConfig>;
export type Budget = z.output<typeof budget>;
