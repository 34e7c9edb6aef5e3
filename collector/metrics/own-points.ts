import { statfsSync } from "node:fs";
import { LEVELS } from "../../shared/alert.ts";
import { NODE_STATES, type Labels } from "../../shared/node.ts";
import type { MetricPoint } from "../../shared/prometheus/text.ts";
import type { ActionJson } from "../actions/record.ts";
import type { Actions } from "../actions/start.ts";
import type { Core } from "../core.ts";
import type { Intake } from "../ingest/intake.ts";
import { snakeCase } from "./table.ts";
import type { Vitals } from "./vitals.ts";

const ALERT_STATES = ["pending", "firing", "unknown"] as const;
const ENDINGS = ["succeeded", "failed", "refused"] as const;

/** A point of the collector's own. Its name says whether it is a counter. */
export function point(name: string, help: string, value: number, labels: Labels = {}): MetricPoint {
  return { family: { name, help, type: name.endsWith("_total") ? "counter" : "gauge" }, labels, value };
}

export interface OwnParts {
  dataDir: string;
  intake: Pick<Intake, "backlog">;
  actions: Pick<Actions, "holds"> & { on(event: "change", listener: (entry: ActionJson) => void): unknown };
}

function tally<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): (key: string) => number {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(keyOf(item), (counts.get(keyOf(item)) ?? 0) + 1);
  return (key) => counts.get(key) ?? 0;
}

function* processPoints(vitals: Vitals): Generator<MetricPoint> {
  const { user, system } = process.cpuUsage();
  yield point("process_cpu_seconds_total", "CPU time of the collector.", (user + system) / 1e6);
  yield point("process_resident_memory_bytes", "Resident memory of the collector.", process.memoryUsage.rss());
  yield point("process_start_time_seconds", "When the collector started, in Unix time.", performance.timeOrigin / 1000);
  for (const [which, quantile] of Object.entries({ median: 0.5, p99: 0.99, worst: 1 })) {
    const help = "How late the collector got to its work in the last minute.";
    yield point("wakeherd_event_loop_delay_seconds", help, vitals.delayMs(quantile) / 1000, { which });
  }
  for (const { name, fault } of vitals.checks()) {
    const help = "1 if a check of the health endpoint passes.";
    yield point("wakeherd_healthy", help, Number(fault === null), { check: snakeCase(name) });
  }
}

function* storagePoints({ database }: Core, dataDir: string): Generator<MetricPoint> {
  const { bytes } = database.get<{ bytes: number }>(
    "SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size",
  )!;
  const { bavail, bsize } = statfsSync(dataDir);
  yield point("wakeherd_storage_bytes", "Size of the database.", bytes);
  yield point("wakeherd_storage_available_bytes", "Free space on the database's disk.", bavail * bsize);
}

/** Makes the function that gives the collector's own figures. */
export function ownPoints(
  core: Core,
  vitals: Vitals,
  { dataDir, intake, actions }: OwnParts,
): () => Iterable<MetricPoint> {
  const { fleet, alerts, database } = core;
  const ended = { succeeded: 0, failed: 0, refused: 0 };
  actions.on("change", ({ outcome }) => {
    if (outcome !== "proposed" && outcome !== "pending") ended[outcome]++;
  });

  return function* (): Generator<MetricPoint> {
    yield* processPoints(vitals);
    yield* storagePoints(core, dataDir);
    yield point("wakeherd_ingest_frames_total", "Live frames that carried readings.", vitals.frames);
    yield point("wakeherd_ingest_samples_total", "Values in those frames.", vitals.samples);
    yield point("wakeherd_ingest_backlog_segments", "Segments that wait to be stored.", intake.backlog);

    const nodesIn = tally(fleet.all(), ({ state }) => state);
    for (const state of NODE_STATES) yield point("wakeherd_nodes", "Nodes in each state.", nodesIn(state), { state });
    const alertsIn = tally(alerts.all(), ({ level, state }) => `${level} ${state}`);
    for (const level of LEVELS) {
      for (const state of ALERT_STATES) {
        yield point("wakeherd_alerts", "Open alerts.", alertsIn(`${level} ${state}`), { level, state });
      }
    }
    for (const outcome of ENDINGS) {
      yield point("wakeherd_actions_total", "Actions that have ended.", ended[outcome], { outcome });
    }
    const { open } = database.get<{ open: number }>("SELECT count(*) AS open FROM actions WHERE open")!;
    yield point("wakeherd_actions_open", "Actions that are proposed or under way.", open);
    yield point("wakeherd_actions_paused", "1 while all actions are paused.", actions.holds().pause ? 1 : 0);
  };
}
