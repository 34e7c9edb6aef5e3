import type { Alert } from "../../shared/alert.ts";
import type { AlertSink } from "../../shared/rules/ledger.ts";
import type { Core } from "../core.ts";

/** Puts the rules' alerts on the board, and records when each fires and ends. `onHold` is told when a hold changes. */
export function boardSink({ alerts, events }: Core, onHold: () => void): AlertSink {
  const record = ({ rule, node, level, message, instance, evidence }: Alert, state: string): void => {
    const isLoud = state === "firing" && level !== "monitor";
    const detail = { rule, level, state, instance, evidence };
    events.record({ kind: "alert", node, message: `${rule} ${state}: ${message}`, detail }, isLoud ? "warn" : "info");
  };
  return {
    put(alert) {
      if (alert.firedAt === undefined) onHold();
      else if (alerts.get(alert.key)?.firedAt === undefined) record(alert, "firing");
      alerts.put(alert);
    },
    end(key, ending) {
      const alert = alerts.get(key);
      if (alert?.firedAt !== undefined) record(alert, ending);
      alerts.end(key, ending);
    },
  };
}
