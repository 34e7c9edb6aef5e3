import * as z from "zod";
import { faultAt, timeSpan } from "../../shared/config/entries.ts";
import { duration, hostRange, parsedBy } from "../../shared/config/fields.ts";
import { labelsSchema } from "../../shared/config/labels.ts";
import { deploymentName, templateName } from "../../shared/deployments/fields.ts";
import { probeFacts } from "../../shared/facts/catalogue.ts";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import { amount, budgetLimits, hasOneLimit, ONE_LIMIT } from "../actions/config.ts";

export const MOST_REPLICAS = 100_000;
const MIB = 1024 ** 2;

/** Every unit counts in 1024s, as in systemd's own files. */
export function parseBytes(written: string | number): number {
  const [, figure, unit = ""] = /^(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?$/i.exec(String(written).trim()) ?? [];
  const bytes = Math.round(Number(figure) * 1024 ** (unit ? "KMGT".indexOf(unit.toUpperCase()) + 1 : 0));
  if (bytes >= MIB && bytes <= 2 ** 50) return bytes;
  throw new Refusal('must be from 1M to 1024T, such as "512M" or "2G"; a bare number counts bytes');
}

function parsePorts(written: string | number): { first: number; last: number } {
  const [, from, to = from] = /^(\d+)(?: ?[-–] ?(\d+))?$/.exec(String(written).trim()) ?? [];
  const [first, last] = [Number(from), Number(to)];
  if (first >= 1 && first <= last && last <= 65_535) return { first, last };
  throw new Refusal('must be a port or a range of them, such as "8001-8010"');
}

function numericFact(name: string): string {
  const fact = probeFacts.get(name);
  if (fact?.type === "number") return name;
  const remedy = suggest(name, [...probeFacts.keys()]) || "; `wakeherd facts` lists them";
  throw new Refusal(fact ? `${name} is not a number` : `no fact is named "${name}"${remedy}`);
}

const textOrNumber = z.union([z.string(), z.number()]);
const count = z.int().min(0).max(MOST_REPLICAS);
const percent = z.number().min(1).max(10_000);

const size = z
  .strictObject({
    cpu: z
      .number("must be a number of cores, such as 0.25")
      .min(0.001)
      .max(100_000)
      .optional()
      .describe("In cores, such as 0.25"),
    memory: textOrNumber.transform(parsedBy(parseBytes)).optional().describe('Such as "512M"'),
  })
  .transform(({ cpu = 0, memory = 0 }) => ({ cpu, memory }))
  .prefault({});

const factTarget = z.strictObject({
  fact: z.string().transform(parsedBy(numericFact)).describe("A numeric fact"),
  param: z.string().optional().describe("One instance of the fact (default: the sum of all)"),
  nodes: hostRange.optional().describe("Where it is read and summed (default: the nodes with a ready replica)"),
  target: z.number().min(0.000_001).max(1e15).describe("How much of it one replica is good for"),
});

const scale = z.strictObject({
  min: count.min(1).default(1).describe("The fewest replicas"),
  max: count.min(1).describe("The most replicas"),
  targetCpuPercent: percent.optional().describe("The wanted use of a replica, in percent of its request"),
  targetMemoryPercent: percent.optional().describe("The same for memory"),
  facts: z.array(factTarget).max(16).default([]).describe("Targets on other facts"),
  tolerancePercent: z.int().min(0).max(50).default(10).describe("No change while use is this near the target"),
  hold: duration.prefault("5m").describe("Shrinking follows the highest result of this time"),
  every: timeSpan.prefault("15s").describe("How often it decides, on the mean use since the last time"),
});

const vertical = z.strictObject({
  mode: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["off", "initial", "auto"]))
    .default("off")
    .describe("off only reports, initial sizes new replicas, and auto also replaces running ones"),
  window: duration
    .refine((ms) => ms <= 31 * 86_400_000, "must be at most 31d")
    .prefault("8d")
    .describe("How much history counts"),
  after: duration.prefault("1d").describe("How much history it takes to recommend anything"),
  min: size.describe("The least that it recommends"),
  max: size.describe("The most that it recommends"),
});

const wishes = z
  .strictObject({
    labels: labelsSchema.default({}).describe("Labels that the node has"),
    with: z.array(deploymentName).max(16).default([]).describe("Deployments that have a replica on the node"),
    apartFrom: z.array(deploymentName).max(16).default([]).describe("Those that have none; its own name counts"),
  })
  .prefault({});

const ready = z.strictObject({
  http: z
    .string()
    .regex(/^\/[!-~]{0,1000}$/, 'must be a path, such as "/health"')
    .optional()
    .describe("A path that answers 200 to 399 (default: the port takes a connection)"),
  every: timeSpan.prefault("1s").describe("How often a replica is asked"),
  timeout: timeSpan.prefault("2s").describe("How long its answer may take"),
  within: timeSpan.prefault("2m").describe("A replica that is not ready for this long is replaced"),
});

const fields = z.strictObject({
  unit: templateName.describe('A template unit, such as "frontend@.service"'),
  pool: z.string().describe("The pool that it runs in"),
  replicas: count.optional().describe('A fixed count (default: 1, without "scale")'),
  scale: scale.optional().describe("Sets the count by use"),
  requests: size.describe("What each replica is placed by"),
  limits: size.describe("What a replica cannot exceed"),
  vertical: vertical.prefault({}).describe("Sets the requests by past use"),
  ports: textOrNumber.transform(parsedBy(parsePorts)).optional().describe("Each replica's instance name is one"),
  subnet: z.union([z.cidrv4(), z.cidrv6()]).optional().describe("Which of a node's addresses is published"),
  ready: ready.prefault({}).describe("When a replica counts as ready"),
  linger: duration.prefault("5s").describe("From the withdrawal of an endpoint to the stop of its replica"),
  require: wishes.describe("What a node must be like to get a replica"),
  prefer: wishes.describe("Which nodes come first"),
  spreadBy: z.string().min(1).optional().describe("A label, such as rack, over whose values replicas are spread"),
  budget: z
    .strictObject(budgetLimits)
    .refine(hasOneLimit, ONE_LIMIT)
    .prefault({ maxUnavailable: "25%" })
    .describe("How far planned changes may thin it out"),
  surge: amount.default("25%").describe("How many replacements may start beside what they replace"),
});

export type DeploymentSettings = z.output<typeof fields>;
export type Scale = z.output<typeof scale>;
export type DeploymentsConfig = Record<string, DeploymentSettings>;

function contradictionIn(settings: DeploymentSettings): [key: string, message: string] | undefined {
  const { scale, replicas, requests, limits, vertical, ports, ready, budget } = settings;
  if (ready.http && !ports) return ["ready", 'needs "ports", to know where to ask'];
  for (const key of ["cpu", "memory"] as const) {
    if (limits[key] && limits[key] < requests[key]) return ["limits", `cannot have less ${key} than "requests"`];
    if (vertical.max[key] && vertical.max[key] < vertical.min[key]) return ["vertical", 'has "max" below "min"'];
  }
  if (vertical.after > vertical.window) return ["vertical", 'cannot have "after" longer than "window"'];
  const most = scale?.max ?? replicas ?? 1;
  if (typeof budget.minAvailable === "number" && most > 0 && budget.minAvailable > most) {
    return ["budget", `cannot keep ${budget.minAvailable} available of at most ${most}`];
  }
  if (!scale) return undefined;
  if (replicas !== undefined) return ["replicas", 'cannot stand beside "scale"'];
  if (scale.min > scale.max) return ["scale", 'cannot have "max" below "min"'];
  if (scale.targetCpuPercent && !requests.cpu) return ["scale", 'needs "cpu" under "requests" for its CPU target'];
  if (scale.targetMemoryPercent && !requests.memory) return ["scale", 'needs "memory" under "requests" for its target'];
  const hasTarget = scale.targetCpuPercent ?? scale.targetMemoryPercent ?? scale.facts[0];
  if (hasTarget || scale.min === scale.max) return undefined;
  return ["scale", 'must have "targetCpuPercent", "targetMemoryPercent" or "facts"'];
}

/** The `deployments` key of the collector's config. */
export const deploymentsConfig = z
  .record(
    deploymentName,
    fields.transform((settings, context) => {
      const fault = contradictionIn(settings);
      return fault ? faultAt(context, ...fault) : settings;
    }),
  )
  .default({})
  .describe("Instances of template units that are kept running in a pool, by name");
