import * as z from "zod";
import { duration, parsedBy } from "../../shared/config/fields.ts";
import { NODE_STATES } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { iso } from "../../shared/time-text.ts";
import { route, type Route } from "../api/routes.ts";
import { nextTurn } from "../history/turns.ts";
import { dateAt, GROUPINGS, parseDay } from "./energy-book.ts";
import { energyReport, energySchema } from "./energy-report.ts";
import type { LiveMember } from "./observe.ts";
import type { Pool } from "./pool.ts";
import type { Pools } from "./pools.ts";
import { rehearse } from "./rehearsal.ts";
import { titleOf } from "./wording.ts";

const DAY_MS = 86_400_000;
const MOST_UNPLACED = 100;
const MOST_PLANNED_RUNS = 50_000;

const poolSchema = z.object({
  name: z.string(),
  seats: z.int().describe("How many people its nodes serve together"),
  waiting: z.number().nullable().describe("Work that its workload managers have not placed yet"),
  unplaced: z
    .array(z.object({ name: z.string(), count: z.number() }))
    .describe("The first of that work for which no node has room, awake or asleep"),
  nodes: z.array(
    z.object({
      name: z.string(),
      state: z.enum(NODE_STATES).nullable().describe("null if no such node has joined"),
      wanted: z.enum(["on", "off", "as-is"]),
      code: z.string(),
      reason: z.string(),
    }),
  ),
});

const planned = z.object({ time: z.iso.datetime(), pool: z.string() });
const planSchema = z.object({
  timeZone: z.string(),
  unread: z.array(z.string()).describe("Pools whose classes are not known"),
  changes: z.array(planned.extend({ node: z.string(), action: z.enum(["wake", "shutdown"]), reason: z.string() })),
  shortfalls: z.array(planned.extend({ title: z.string(), missingSeats: z.number() })),
});

export type PoolJson = z.infer<typeof poolSchema>;
export type PlanJson = z.infer<typeof planSchema>;

function poolJson(pool: Pool): PoolJson {
  const verdicts = new Map(pool.plan.verdicts.map((verdict) => [verdict.member as LiveMember, verdict]));
  const nodes = pool.members.map((member) => {
    const verdict = verdicts.get(member)!;
    return { name: member.name, state: member.node?.state ?? null, wanted: verdict.want, ...pool.why(verdict) };
  });
  const seats = pool.members.reduce((sum, member) => sum + member.seats, 0);
  return {
    name: pool.name,
    seats,
    waiting: pool.waiting ?? null,
    unplaced: pool.plan.unplaced.slice(0, MOST_UNPLACED),
    nodes,
  };
}

async function planJson(pools: Pools, chosen: readonly Pool[], aheadMs: number): Promise<PlanJson> {
  const { setup, clock } = pools.parts;
  const from = pools.now;
  const to = from + aheadMs;
  // One pool's fault must not cost the others their plan. Its own alarm says what it is.
  const steps = pools.stepsUntil(to, () => {});
  const plan: PlanJson = { timeZone: setup.timeZone, unread: [], changes: [], shortfalls: [] };
  let mostRuns = MOST_PLANNED_RUNS;
  for (const each of chosen) {
    const { name: pool, settings: policy, members } = each;
    if (!steps.get(each)) plan.unread.push(pool);
    const outcome = rehearse({
      policy,
      members,
      steps: steps.get(each),
      staggerMs: setup.power.stagger,
      from,
      to,
      mostRuns,
    });
    mostRuns -= outcome.runs.length;
    if (mostRuns < 0) throw new Refusal("the plan has over 50,000 wakes; look less far ahead, or at one pool");
    for (const { node, on, off, step } of outcome.runs) {
      const reason = step ? `${titleOf(step)} at ${clock(step.start)}` : `the pool keeps ${policy.keepAwake} awake`;
      if (on !== undefined) plan.changes.push({ time: iso(on), pool, node, action: "wake", reason });
      if (off !== undefined)
        plan.changes.push({ time: iso(off), pool, node, action: "shutdown", reason: "not needed" });
    }
    for (const { step, seats } of outcome.shortfalls) {
      plan.shortfalls.push({ time: iso(Math.max(from, step.start)), pool, title: titleOf(step), missingSeats: seats });
    }
    await nextTurn();
  }
  for (const list of [plan.changes, plan.shortfalls])
    list.sort((a, b) => (a.time < b.time ? -1 : Number(a.time > b.time)));
  return plan;
}

export function poolRoutes(pools: Pools): Route[] {
  const { core, setup } = pools.parts;
  const day = z.string().transform(parsedBy((text) => parseDay(text, pools.now, setup.timeZone)));
  const ofPool = z.object({ pool: z.string().optional() });
  const ahead = duration.refine((ms) => ms <= 31 * DAY_MS, "must be at most 31d; `wakeherd simulate` goes further");
  const planQuery = ofPool.extend({ ahead: ahead.prefault("1d") });
  const energyQuery = ofPool.extend({
    since: day.optional(),
    until: day.optional(),
    by: z.enum(GROUPINGS).default("pool"),
    nodes: z.string().optional(),
  });
  return [
    route({
      method: "GET",
      path: "/power/pools",
      scope: "read",
      summary: "List the names of the pools",
      answer: z.array(z.string()),
      handle: () => Object.keys(setup.pools),
    }),
    route({
      method: "GET",
      path: "/power",
      scope: "read",
      summary: "List the pools, and why each of their nodes is on or off",
      query: ofPool,
      answer: z.array(poolSchema),
      handle: ({ query }) => pools.chosen(query.pool).map(poolJson),
    }),
    route({
      method: "GET",
      path: "/power/plan",
      scope: "read",
      summary: "List the coming wakes and shutdowns",
      query: planQuery,
      answer: planSchema,
      handle: ({ query }) => planJson(pools, pools.chosen(query.pool), query.ahead),
    }),
    route({
      method: "GET",
      path: "/energy",
      scope: "read",
      summary: "Report the energy used and saved",
      query: energyQuery,
      answer: energySchema,
      async handle({ query: { since, until, by, nodes, pool } }) {
        const to = until ?? dateAt(pools.now, setup.timeZone).toString();
        const from = since ?? dateAt(Date.parse(to) - 29 * DAY_MS, "UTC").toString();
        if (from > to) throw new Refusal("since is later than until; swap them");
        if (nodes && pool) throw new Refusal("give nodes or a pool, not both");
        const members = pool ? pools.chosen(pool)[0]!.members.flatMap(({ node }) => node ?? []) : undefined;
        const ids = (nodes ? core.fleet.inRange(nodes) : members)?.map(({ id }) => id);
        return energyReport(await pools.book.sums(from, to, by, ids), { from, to }, setup.energy);
      },
    }),
  ];
}
