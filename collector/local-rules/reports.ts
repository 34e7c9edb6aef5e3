import * as z from "zod";
import type { Log } from "../../shared/log.ts";
import type { NodeId } from "../../shared/node.ts";
import { printable } from "../../shared/printable.ts";
import { MOST_REPORTED_FACTS, MOST_REPORTS, MOST_REPORTS_A_NOTE, type Report } from "../../shared/rules/local.ts";
import type { FleetNode } from "../fleet/fleet.ts";

const HOUR_MS = 3_600_000;

const text = (most: number): z.ZodType<string> => z.string().transform((each) => printable(each.slice(0, most)));
const key = z.string().min(1).max(64);
const value = z.union([z.number(), z.boolean(), text(200), z.null()]);

const report: z.ZodType<Report> = z.object({
  key,
  rule: text(200),
  service: text(512),
  time: z.int().min(0),
  outcome: z.enum(["succeeded", "failed", "refused"]),
  reason: text(1000),
  facts: z
    .array(
      z.object({
        fact: text(100),
        params: z.record(z.string().max(50), text(200)).refine((params) => Object.keys(params).length <= 4),
        value,
      }),
    )
    .max(MOST_REPORTED_FACTS)
    .catch([]),
});

export const noteSchema = z.union([
  z.object({ wantsMandate: z.literal(true) }),
  z.object({ reports: z.array(z.looseObject({ key })).max(MOST_REPORTS_A_NOTE) }),
]);

/** Takes in agents' reports. An agent is authenticated, but not trusted to be well. */
export class Reports {
  readonly #record: (node: FleetNode, report: Report) => boolean;
  readonly #log: Log;
  /** How many each node has sent in this hour, so that one cannot push the rest out of the action log. */
  readonly #counts = new Map<NodeId, number>();
  #countedFrom = performance.now();

  constructor(record: (node: FleetNode, report: Report) => boolean, log: Log) {
    this.#record = record;
    this.#log = log;
  }

  /** Gives the keys of those that the agent need not send again. */
  take(node: FleetNode, reports: readonly { key: string }[]): string[] {
    if (performance.now() - this.#countedFrom > HOUR_MS) {
      this.#counts.clear();
      this.#countedFrom = performance.now();
    }
    const taken: string[] = [];
    for (const each of reports) {
      const count = this.#counts.get(node.id) ?? 0;
      if (count >= 2 * MOST_REPORTS) {
        this.#log.warn(`${node.name} has sent over ${count} reports of local rules in an hour; the rest must wait`);
        break;
      }
      const { data, error } = report.safeParse(each);
      if (error) this.#log.warn(`dropped a faulty report from ${node.name}: ${z.prettifyError(error).slice(0, 300)}`);
      else if (!this.#record(node, { ...data, time: Math.min(data.time, Date.now()) })) break;
      this.#counts.set(node.id, count + 1);
      taken.push(each.key);
    }
    return taken;
  }
}
