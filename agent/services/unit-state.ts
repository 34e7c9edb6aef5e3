import type { ServiceState } from "../../shared/facts/services.ts";
import type { ServiceStatus } from "./status.ts";
import { systemdTool } from "./systemd-tool.ts";

const PROPERTIES = [
  "Id",
  "LoadState",
  "ActiveState",
  "SubState",
  "UnitFileState",
  "Job",
  "ControlGroup",
  "TriggeredBy",
  "Result",
  "NRestarts",
  "RemainAfterExit",
  "ExecMainStatus",
  "ExecMainExitTimestampMonotonic",
  "InactiveExitTimestampMonotonic",
  "ActiveEnterTimestampMonotonic",
  "ActiveExitTimestampMonotonic",
  "InactiveEnterTimestampMonotonic",
  "StateChangeTimestampMonotonic",
] as const;

type Properties = Partial<Record<(typeof PROPERTIES)[number], string>>;

export interface UnitStatus extends ServiceStatus {
  state: ServiceState;
  /** Its own name, where the config gives an alias. */
  id: string;
  /** Its path in the hierarchies, while it runs. */
  cgroup: string;
  hasJob: boolean;
  enabled: boolean;
  /** It failed after starts in quick succession, so systemd may be refusing another. */
  mayBeRateLimited: boolean;
}

/** Results that a stop can end in, such as Java's exit status 143 after SIGTERM. */
const RESULTS_OF_A_BAD_STOP = new Set(["exit-code", "signal", "core-dump", "timeout"]);

/**
 * systemd gives a stop and a death the same state and result, but not the same order: told to stop, a unit leaves
 * "active" and then its process ends; when it dies, the process ends first.
 */
function diedWhileActive(unit: Properties): boolean {
  const exit = Number(unit.ExecMainExitTimestampMonotonic);
  if (unit.RemainAfterExit === "yes" && (unit.ExecMainStatus === "0" || unit.ActiveState === "inactive")) return false;
  return (
    exit > 0 && exit >= Number(unit.ActiveEnterTimestampMonotonic) && exit <= Number(unit.ActiveExitTimestampMonotonic)
  );
}

function stateAtRest(unit: Properties): ServiceState {
  const lastStartSucceeded =
    Number(unit.ActiveExitTimestampMonotonic) > 0 &&
    Number(unit.ActiveExitTimestampMonotonic) >= Number(unit.InactiveExitTimestampMonotonic);
  if (unit.ActiveState === "failed") {
    // Only a service has a main process to go by.
    const isService = unit.ExecMainStatus !== undefined;
    const badStop = isService && lastStartSucceeded && RESULTS_OF_A_BAD_STOP.has(unit.Result ?? "");
    return badStop && !diedWhileActive(unit) ? "stopped" : "failed";
  }
  // `systemctl reset-failed` changes the state once more, and a stop between automatic restarts follows a new start.
  const untouchedSince = unit.StateChangeTimestampMonotonic === unit.InactiveEnterTimestampMonotonic;
  // A unit that a socket or a timer starts is meant to exit when it has nothing to do.
  const exited = lastStartSucceeded && untouchedSince && !unit.TriggeredBy && diedWhileActive(unit);
  return exited ? "exited" : "stopped";
}

function stateOf(unit: Properties): ServiceState {
  if (unit.ActiveState === "activating") return unit.SubState?.startsWith("auto-restart") ? "restarting" : "starting";
  if (unit.ActiveState === "deactivating" || unit.ActiveState === "maintenance") return "stopping";
  if (unit.ActiveState !== "inactive" && unit.ActiveState !== "failed") return "running";
  if (unit.LoadState === "masked") return "masked";
  if (unit.LoadState !== "loaded") return "missing";
  return hasJob(unit) ? "starting" : stateAtRest(unit);
}

function hasJob(unit: Properties): boolean {
  return Number(unit.Job) > 0;
}

/** Reads one unit's block of `systemctl show`. */
function parseUnit(block: string): UnitStatus {
  const unit: Properties = Object.fromEntries([...block.matchAll(/^(\w+)=(.*)$/gm)].map((line) => line.slice(1)));
  if (!unit.Id || !unit.ActiveState) throw new Error("systemctl show gave no state");
  const state = stateOf(unit);
  const started = Number(unit.InactiveExitTimestampMonotonic);
  return {
    id: unit.Id,
    state,
    problem: state === "missing" ? `systemd cannot load ${unit.Id} (${unit.LoadState})` : undefined,
    run: started > 0 ? String(started) : "",
    startedAt: started / 1000,
    cgroup: unit.ControlGroup ?? "",
    hasJob: hasJob(unit),
    enabled: unit.UnitFileState === "enabled",
    mayBeRateLimited: state === "failed" && (unit.Result === "start-limit-hit" || Number(unit.NRestarts) > 0),
  };
}

/** Asks systemd about units, and answers in the same order. */
export async function showUnits(units: readonly string[]): Promise<UnitStatus[]> {
  if (units.length === 0) return [];
  const output = await systemdTool("systemctl", ["show", `--property=${PROPERTIES.join(",")}`, "--", ...units]);
  const blocks = output.trim().split("\n\n");
  if (blocks.length !== units.length) throw new Error(`systemctl showed ${blocks.length} of ${units.length} units`);
  return blocks.map(parseUnit);
}
