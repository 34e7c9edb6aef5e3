import { systemdTool } from "../services/systemd-tool.ts";
import { showUnits, type UnitStatus } from "../services/unit-state.ts";
import { outcome, type Order, type Outcome } from "./outcome.ts";

/** systemd has its own limits for a start and a stop. This one is for a unit that switches them off. */
const LONGEST_JOB_MS = 30 * 60_000;
const DONE = { restart: "restarted", start: "started", stop: "stopped" };

/** Why a unit must be left alone unless a person asks. */
function reasonToLeave({ id, state, hasJob }: UnitStatus, resumes: boolean): string | undefined {
  if (state === "stopped" && !resumes)
    return `${id} was stopped on purpose, or never started; only a person starts it.`;
  if (state === "masked") return `An administrator has masked ${id}.`;
  if (state === "restarting") return `systemd is restarting ${id} by itself.`;
  if (state === "starting" || state === "stopping") return `${id} is ${state}, and is not interrupted.`;
  return hasJob ? `systemd has a job queued for ${id}.` : undefined;
}

export async function controlUnit(unit: string, verb: keyof typeof DONE, order: Order): Promise<Outcome> {
  const status = (await showUnits([unit]))[0]!;
  const reason = order.automatic ? reasonToLeave(status, order.resumes) : undefined;
  if (reason) return outcome("refused", reason);
  // The collector has limits of its own on how often a service is restarted.
  if (verb !== "stop" && status.mayBeRateLimited) await systemdTool("systemctl", ["reset-failed", "--", unit]);
  // In this mode systemd refuses to replace a stop that was ordered since the look above.
  const mode = `--job-mode=${order.automatic ? "fail" : "replace"}`;
  await systemdTool("systemctl", [verb, mode, "--no-ask-password", "--", unit], LONGEST_JOB_MS);
  return outcome("done", `systemd ${DONE[verb]} ${status.id}.`);
}
