// The schemas of answers that several routes share. The compiler holds each to the type that the collector uses.
import * as z from "zod";
import { HEALTH_STATUSES, NODE_STATES } from "../../shared/node.ts";
import { iso } from "../../shared/time-text.ts";
import { inventory } from "../fleet/description.ts";

export const timeShape = z.iso.datetime();
/** A time that is missing, or never comes, is null. */
export const isoOrNull = (time?: number | null): string | null => ((time ?? Infinity) < Infinity ? iso(time!) : null);
export const labelsShape = z.record(z.string(), z.string());
export const nodesShape = z.string().describe("Node names and ranges, such as lab[01-30],head");

export const readingShape = z.object({
  params: labelsShape,
  value: z.union([z.number(), z.boolean(), z.string()]).nullable().describe("null is a missing reading"),
});

export const nodeShape = z
  .object({
    id: z.string(),
    name: z.string(),
    domain: z.string(),
    role: z.string(),
    state: z.enum(NODE_STATES),
    stateReason: z.string(),
    stateSince: timeShape,
    labels: labelsShape,
    approved: z.boolean(),
    protected: z.boolean(),
    addresses: z.array(z.string()),
    version: z.string().optional().describe("Of its agent, when that last reported"),
  })
  .meta({ id: "Node" });

const text = z.string();
const number = z.number();

export const nodeDetailShape = nodeShape.extend({
  offer: z.object({
    services: z.array(z.object({ name: text, startTimeMs: number, dependsOn: z.array(text) })),
    checks: z.array(z.object({ name: text, service: text })),
    commands: z.array(z.object({ name: text, timeoutMs: number })),
    reboot: z.boolean(),
  }),
  inventory: inventory.optional(),
  certificateExpires: timeShape.optional(),
  health: z.array(z.object({ probe: text, status: z.enum(HEALTH_STATUSES), detail: text })),
});

export const eventShape = z
  .object({
    id: z.int(),
    time: timeShape,
    kind: text,
    node: text.nullable(),
    actor: text.nullable().describe("Who asked for the change"),
    message: text,
    detail: z.unknown(),
  })
  .meta({ id: "Event" });

export const actionShape = z
  .object({
    id: text,
    time: timeShape,
    updated: timeShape.optional(),
    rule: text.nullable(),
    by: text,
    why: text.optional(),
    node: text,
    action: text,
    target: text.nullable(),
    outcome: z.enum(["proposed", "pending", "succeeded", "failed", "refused"]),
    code: text.describe("The reason as a fixed word, for scripts"),
    reason: text,
    facts: z.array(readingShape.extend({ fact: text })),
    output: text.optional().describe("The end of what a named command printed. It takes the scope operate."),
  })
  .meta({ id: "Action" });
