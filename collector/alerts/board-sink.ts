import type { Alert, AlertEnding } from "../../shared/alert.ts";
import type { AlertSink } from "../../shared/rules/ledger.ts";
import { formatFact } from "../../shared/rules/message.ts";
import type { Core } from "../core.ts";

/** Puts the rules' alerts on the board, and records when each fires and ends. `onHold` is told when a hold changes. */
export function boardSink({ alerts, events, fleet }: Core, onHold: () => void): AlertSink {
  const placeOf = ({ node, domain, instance }: Alert): string => {
    const place = node === undefined ? (domain ?? "the fleet") : (fleet.get(node)?.name ?? "a removed node");
    return formatFact({ fact: place, params: instance });
  };
  const recordFiring = (alert: Alert): void => {
    const { rule, node, level, message, instance, evidence } = alert;
    const detail = { rule, level, state: "firing", instance, evidence };
    // A message need not name its node, though the default one starts with it.
    const isPlaced = message.startsWith(`${fleet.get(node)?.name}: `);
    const line = isPlaced ? `${rule} firing on ${message}` : `${rule} firing on ${placeOf(alert)}: ${message}`;
    events.record({ kind: "alert", node, message: line, detail }, level === "monitor" ? "info" : "warn");
  };
  // The alert's message and values are from while it held, and would read as if the cause were still there.
  const recordEnd = (alert: Alert, state: AlertEnding): void => {
    const { rule, node, level, instance } = alert;
    const message = `${rule} ${state} on ${placeOf(alert)}`;
    events.record({ kind: "alert", node, message, detail: { rule, level, state, instance } });
  };
  return {
    put(alert) {
      if (alert.firedAt === undefined) onHold();
      else if (alerts.get(alert.key)?.firedAt === undefined) recordFiring(alert);
      alerts.put(alert);
    },
    end(key, ending) {
      const alert = alerts.get(key);
      if (alert?.firedAt !== undefined) recordEnd(alert, ending);
      alerts.end(key, ending);
    },
  };
}
