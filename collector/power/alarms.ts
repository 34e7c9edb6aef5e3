import type { AlertBoard } from "../alerts/board.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { Operation } from "./book.ts";

const WAKE_FAILED = "wakeherd.wake-failed";
const SHUTDOWN_FAILED = "wakeherd.shutdown-failed";

/** A node that is off raises no alarm of its own, and nobody is watching when an automatic shutdown fails. */
export function raisePowerAlarm(
  alerts: AlertBoard,
  { id, name, state }: FleetNode,
  { action, terms, result }: Operation,
): void {
  if (action.type === "wake") {
    // It may well be on, and losing sight of it has an alarm of its own.
    if (state === "unknown" && terms.automatic) return;
    const message = `${name} did not wake: ${result?.reason}`;
    alerts.raise({ key: `${WAKE_FAILED} ${id}`, rule: WAKE_FAILED, level: "alarm", node: id, message });
  } else if (action.type === "shutdown" && terms.automatic) {
    const message = `${name} could not be shut down: ${result?.reason}`;
    const level = action.emergency ? "alarm" : "warn";
    alerts.raise({ key: `${SHUTDOWN_FAILED} ${id}`, rule: SHUTDOWN_FAILED, level, node: id, message });
  }
}

export function endPowerAlarms(alerts: AlertBoard, { id, state }: FleetNode, removed: boolean): void {
  const ending = removed ? "withdrawn" : "resolved";
  if (removed || state === "up") alerts.end(`${WAKE_FAILED} ${id}`, ending);
  if (removed || state === "off") alerts.end(`${SHUTDOWN_FAILED} ${id}`, ending);
}
