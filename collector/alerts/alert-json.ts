import * as z from "zod";
import { LEVELS, type Alert } from "../../shared/alert.ts";
import { iso } from "../../shared/time-text.ts";
import { isoOrNull, labelsShape, readingShape } from "../api/shapes.ts";
import type { Fleet } from "../fleet/fleet.ts";

export const evidenceJson = readingShape.extend({ fact: z.string() });

export const alertSchema = z.object({
  key: z.string(),
  rule: z.string(),
  level: z.enum(LEVELS),
  state: z.enum(["pending", "firing", "unknown"]),
  node: z.string().nullable().describe("null for an alert about a domain, a label or the fleet"),
  domain: z.string().nullable(),
  instance: labelsShape,
  message: z.string(),
  since: z.iso.datetime().describe("When its conditions began to hold"),
  firedAt: z.iso.datetime().nullable(),
  evidence: z.array(evidenceJson).readonly(),
});

export type AlertJson = z.infer<typeof alertSchema>;

/** An alert as the API lists it. */
export function alertJson(alert: Alert, fleet: Fleet): AlertJson {
  const { key, rule, level, state, instance, message, evidence } = alert;
  const node = fleet.get(alert.node);
  return {
    rule,
    node: node?.name ?? null,
    level,
    state,
    key,
    domain: alert.domain ?? node?.domain ?? null,
    instance,
    message,
    since: iso(alert.since),
    firedAt: isoOrNull(alert.firedAt),
    evidence,
  };
}
