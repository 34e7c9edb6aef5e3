import type { Alert } from "../../shared/alert.ts";
import type { Fleet } from "../fleet/fleet.ts";

export interface AlertJson extends Pick<
  Alert,
  "key" | "rule" | "level" | "state" | "instance" | "message" | "evidence"
> {
  /** `null` for an alert about a domain, a label or the fleet. */
  node: string | null;
  domain: string | null;
  /** When its conditions began to hold, in ISO 8601. */
  since: string;
  firedAt: string | null;
}

/** An alert as the API lists it. */
export function alertJson(alert: Alert, fleet: Fleet): AlertJson {
  const { key, rule, level, state, instance, message, evidence } = alert;
  const node = alert.node === undefined ? undefined : fleet.get(alert.node);
  return {
    rule,
    node: node?.name ?? null,
    level,
    state,
    key,
    domain: alert.domain ?? node?.domain ?? null,
    instance,
    message,
    since: new Date(alert.since).toISOString(),
    firedAt: alert.firedAt === undefined ? null : new Date(alert.firedAt).toISOString(),
    evidence,
  };
}
