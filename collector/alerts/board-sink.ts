import type { Alert, AlertEnding } from "../../shared/alert.ts";
import type { AlertSink } from "../../shared/rules/ledger.ts";
import { formatFact } from "../../shared/rules/message.ts";
import type { Core } from "../core.ts";

/** Puts the rules' alerts on the board, and records when each fires and ends. `onHold` is told when a hold changes. */
export function boardSink({ alerts, events, fleet }: Core, onHold: () => void): AlertSink {
  const recordFiring = ({ rule, node, level, message, instance, evidence }: Alert): void => {
    const detail = { rule, level, state: "firing", instance, evidence };
    events.record(
      { kind: "alert", node, message: `${rule} firing: ${message}`, detail },
      level === "monitor" ? "info" : "warn",
    );
  };
  // The alert's message and values are those of its firing, and would read as if the cause were still there.
  const recordEnd = ({ rule, node, domain, level, instance }: Alert, state: AlertEnding): void => {
    const place = node === undefined ? (domain ?? "the fleet") : (fleet.get(node)?.name ?? "a removed node");
    const message = `${rule} ${state} on ${formatFact({ fact: place, params: instance })}`;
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
