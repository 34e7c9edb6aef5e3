import * as z from "zod";
import { duration, parsedBy } from "../../shared/config/fields.ts";
import type { NodeState } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { newRoutes, queryOf, type Routes } from "../api/routes.ts";
import { nextTurn } from "../history/turns.ts";
import { dateAt, GROUPINGS, parseDay } from "./energy-book.ts";
import { energyReport } from "./energy-report.ts";
import type { LiveMember } from "./observe.ts";
import type { Pool } from "./pool.ts";
import type { Pools } from "./pools.ts";
import { rehearse } from "./rehearsal.ts";
import { titleOf } from "./wording.ts";

const DAY_MS = 86_400_000;

export interface PoolJson {
  name: string;
  /** Work that its workload manager has not placed yet. */
  waiting: number | null;
  nodes: { name: string; state: NodeState | null; wanted: "on" | "off" | "as-is"; code: string; reason: string }[];
}

export interface PlanJson {
  timeZone: string;
  /** Pools whose timetable has never been read. */
  unread: string[];
  changes: { time: string; pool: string; node: string; action: "wake" | "shutdown"; reason: string }[];
  shortfalls: { time: string; pool: string; title: string; missingSeats: number }[];
}

function poolJson(pool: Pool): PoolJson {
  const verdicts = new Map(pool.plan.verdicts.map((verdict) => [verdict.member as LiveMember, verdict]));
  const nodes = pool.members.map((member) => {
    const verdict = verdicts.get(member)!;
    return { name: member.name, state: member.node?.state ?? null, wanted: verdict.want, ...pool.why(verdict) };
  });
  return { name: pool.name, waiting: pool.handover?.waiting ?? null, nodes };
}

async function planJson(pools: Pools, chosen: readonly Pool[], aheadMs: number): Promise<PlanJson> {
  const { setup, clock } = pools.parts;
  const from = pools.now;
  const to = from + aheadMs;
  const steps = pools.stepsUntil(to);
  const plan: PlanJson = { timeZone: setup.timeZone, unread: [], changes: [], shortfalls: [] };
  const iso = (time: number): string => new Date(time).toISOString();
  for (const each of chosen) {
    const { name: pool, settings: policy, members } = each;
    if (!steps.get(each)) plan.unread.push(pool);
    const outcome = rehearse({ policy, members, steps: steps.get(each), staggerMs: setup.power.stagger, from, to });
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

export function poolRoutes(pools: Pools): Routes {
  const { core, setup } = pools.parts;
  const day = z.string().transform(parsedBy((text) => parseDay(text, pools.now, setup.timeZone)));
  const ofPool = z.object({ pool: z.string().optional() });
  const ahead = duration.refine((ms) => ms <= 31 * DAY_MS, "must be at most 31d; `wakeherd simulate` goes further");
  const planQuery = ofPool.extend({ ahead: ahead.prefault("1d") });
  const energyQuery = z.object({
    since: day.optional(),
    until: day.optional(),
    by: z.enum(GROUPINGS).default("pool"),
    nodes: z.string().optional(),
  });
  return newRoutes()
    .get("/power", (context) => context.json(pools.chosen(queryOf(context, ofPool).pool).map(poolJson)))
    .get("/power/plan", async (context) => {
      const asked = queryOf(context, planQuery);
      return context.json(await planJson(pools, pools.chosen(asked.pool), asked.ahead));
    })
    .get("/energy", async (context) => {
      const { since, until, by, nodes } = queryOf(context, energyQuery);
      const to = until ?? dateAt(pools.now, setup.timeZone).toString();
      const from = since ?? dateAt(Date.parse(to) - 29 * DAY_MS, "UTC").toString();
      if (from > to) throw new Refusal("since is later than until; swap them");
      const ids = nodes ? core.fleet.inRange(nodes).map(({ id }) => id) : undefined;
      return context.json(energyReport(await pools.book.sums(from, to, by, ids), { from, to }, setup.energy));
    });
}
