import * as z from "zod";
import { duration, parsedBy } from "../../../shared/config/fields.ts";
import { probeFacts } from "../../../shared/facts/catalogue.ts";
import type { Fact } from "../../../shared/facts/fact.ts";
import type { Labels } from "../../../shared/node.ts";
import { Refusal } from "../../../shared/refusal.ts";
import { selects } from "../../../shared/selector.ts";
import { suggest } from "../../../shared/suggest.ts";
import { parseTimeOrAge } from "../../../shared/time-text.ts";
import type { Fleet, FleetNode } from "../../fleet/fleet.ts";
import { byName } from "../../fleet/name-order.ts";
import type { Query } from "../query.ts";
import { AGGREGATES } from "./aggregate.ts";
import { STATS } from "./entry.ts";
import { parseGrouping, parseLabels } from "./phrases.ts";
import { stepFor } from "./plan.ts";

const DEFAULT_RANGE_MS = 600_000;
const DEFAULT_POINTS = 500;
/** A series is added to its group without a pause, and its readings are carried through the empty steps after them. */
const LEAST_AGGREGATE_STEP_MS = 1000;
const MOST_AGGREGATE_STEPS = 100_000;

export function requestSchema(now: () => number): z.ZodType<Request> {
  const time = z.string().transform(parsedBy((text) => parseTimeOrAge(text, now())));
  return z.object({
    fact: z.string({ error: "name a fact, such as cpu.busyPercent" }),
    nodes: z.string().optional().describe("Names or host ranges. Default: all"),
    domain: z.string().optional(),
    labels: z.string().transform(parsedBy(parseLabels)).optional().describe("Such as rack=a,room=2; all must match"),
    param: z.string().optional().describe("One mount, device or name"),
    since: time.optional().describe("An age such as 2h, or a time. Default: 10m before until"),
    until: time.optional().describe("Default: now"),
    step: duration.refine((ms) => ms > 0, "must be at least 1ms").optional(),
    points: z.coerce.number().int().min(2).optional().describe("Chooses a step that gives at most so many a series"),
    stat: z.enum(STATS).default("mean").describe("Which value of a step's readings"),
    bands: z.stringbool().default(false).describe("Adds the minimum and maximum to each point"),
    aggregate: z.enum(AGGREGATES).optional().describe("Across nodes and instances"),
    by: z.string().transform(parsedBy(parseGrouping)).default([]).describe("Of node, domain, param and label:NAME"),
    format: z.enum(["json", "csv"]).default("json"),
  });
}

interface Request extends Pick<Query, "stat" | "bands" | "aggregate" | "by" | "param"> {
  fact: string;
  nodes?: string | undefined;
  domain?: string | undefined;
  labels?: Labels | undefined;
  since?: number | undefined;
  until?: number | undefined;
  step?: number | undefined;
  points?: number | undefined;
  format: "json" | "csv";
}

function factNamed(name: string): Fact {
  const fact = probeFacts.get(name);
  if (fact) return fact;
  if (name === "node.state") throw new Refusal("node.state has no readings; `wakeherd events` lists its changes");
  const remedy = suggest(name, [...probeFacts.keys()]) || "; `wakeherd facts` lists them";
  throw new Refusal(`no recorded fact is named "${name}"${remedy}`);
}

function paramOf(fact: Fact): string {
  if (!fact.param) throw new Refusal(`${fact.name} has no parameter, since a node has it only once`);
  return fact.param;
}

/** The value in `/home` or `mount=/home`. */
function paramValue(fact: Fact, text: string): string {
  const param = paramOf(fact);
  const [, key, value] = /^(\w+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined || key === param) return value ?? text;
  throw new Refusal(`the parameter of ${fact.name} is "${param}", not "${key}"`);
}

/** A domain or label that no node has is most likely a slip, and an empty answer would hide that. */
function checkKnown(fleet: Fleet, { domain, labels = {}, by }: Request): void {
  const check = (word: string, of: (node: FleetNode) => string[], fault: string): void => {
    const known = new Set([...fleet.all()].flatMap(of));
    if (!known.has(word)) throw new Refusal(`no node ${fault} "${word}"${suggest(word, [...known])}`);
  };
  if (domain !== undefined) check(domain, (node) => [node.domain], "is in the domain");
  const grouped = by.flatMap((key) => /^label:(.*)/.exec(key)?.[1] ?? []);
  for (const key of [...Object.keys(labels), ...grouped])
    check(key, (node) => Object.keys(node.labels), "has the label");
}

function stepOf({ step, points, aggregate }: Request, rangeMs: number): number | undefined {
  if (step !== undefined && points !== undefined) throw new Refusal("give a step or a number of points, not both");
  const stepMs = step ?? (points || aggregate ? stepFor(rangeMs, points ?? DEFAULT_POINTS) : undefined);
  if (!aggregate) return stepMs;
  if (stepMs! < LEAST_AGGREGATE_STEP_MS) throw new Refusal("an aggregate's step must be at least 1s");
  if (rangeMs / stepMs! > MOST_AGGREGATE_STEPS) {
    const most = MOST_AGGREGATE_STEPS.toLocaleString("en");
    throw new Refusal(`an aggregate has at most ${most} steps; give a longer step or a shorter time`);
  }
  return stepMs;
}

export function queryFrom(asked: Request, fleet: Fleet, now: number): Query {
  const { stat, bands, aggregate, by, domain, labels } = asked;
  const fact = factNamed(asked.fact);
  if (fact.type === "string" && (aggregate || bands || stat !== "mean")) {
    throw new Refusal(`${fact.name} is a fact of words, so it has no minimum, maximum or aggregate`);
  }
  if (by.length > 0 && !aggregate) throw new Refusal("grouping needs an aggregate, such as --aggregate mean");
  if (by.includes("param")) paramOf(fact);
  const to = asked.until ?? now;
  const from = asked.since ?? to - DEFAULT_RANGE_MS;
  if (from > to) throw new Refusal("since is later than until; swap them");
  checkKnown(fleet, asked);
  const named = asked.nodes === undefined ? fleet.all() : new Set(fleet.inRange(asked.nodes));
  const nodes = [...named].filter((node) => selects({ domain, labels }, node));
  nodes.sort((a, b) => byName.compare(a.name, b.name));
  const param = asked.param === undefined ? undefined : paramValue(fact, asked.param);
  return { fact, nodes, from, to, stepMs: stepOf(asked, to - from), param, stat, bands, aggregate, by };
}
