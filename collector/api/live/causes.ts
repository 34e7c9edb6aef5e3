import type { Alert } from "../../../shared/alert.ts";
import { causeKeyOf } from "../../actions/turn.ts";
import type { Core } from "../../core.ts";
import { findCovers } from "../../notify/cover.ts";
import { itemOf, type Item } from "../../notify/notice.ts";

/** An alert that no other explains, and those that follow from it. */
export interface Cause {
  alert: Alert;
  explains: Alert[];
}

/** Groups alerts as notifications do, so that the page and the pager name the same cause. It keeps their order. */
export function causesOf(alerts: readonly Alert[], core: Pick<Core, "alerts" | "fleet">): Cause[] {
  const fired: Item[] = [];
  for (const alert of alerts) {
    if (alert.firedAt === undefined) continue;
    const key = causeKeyOf(alert);
    const node = core.fleet.get(alert.node);
    fired.push(itemOf(alert, alert.firedAt, node, key === alert.key ? undefined : core.alerts.get(key)));
  }
  const roots = findCovers(fired, fired, core.fleet);
  const causes = new Map<string, Cause>();
  for (const alert of alerts) if (!roots.has(alert.key)) causes.set(alert.key, { alert, explains: [] });
  for (const alert of alerts) causes.get(roots.get(alert.key) ?? "")?.explains.push(alert);
  return [...causes.values()];
}
