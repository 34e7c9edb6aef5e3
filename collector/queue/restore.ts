import { isDeepStrictEqual } from "node:util";
import type { WorkersConfig } from "./config.ts";
import type { Ledger } from "./ledger.ts";
import type { JobRecord, WorkerRecord } from "./records.ts";

/** Takes up the stored jobs and workers, whose nodes have gone on meanwhile. It gives the desktops. */
export function restore(ledger: Ledger, types: WorkersConfig, now: number): JobRecord[] {
  const records = ledger.store.openJobs();
  for (const record of records) {
    if (record.ended !== undefined) continue;
    const type = types.get(record.type);
    if (!type) {
      const reason = "its worker type is no longer in the config";
      ledger.store.saveJob(Object.assign(record, { state: "failed", ended: now, reason }));
      continue;
    }
    const live = ledger.liveJob(record, type);
    ledger.jobs.set(record.id, live);
    if (record.state === "waiting") ledger.schedulerOf(live.job).add(live.job);
  }
  const cutOff = new Set<number>();
  for (const record of ledger.store.all<WorkerRecord>("job_workers")) {
    const { node, kind, since, task } = record;
    const type = types.get(record.type);
    const scheduler = type && ledger.schedulerOf({ type });
    if (!type || !scheduler?.floor.hosts.has(node)) {
      ledger.track({ record: Object.assign(record, { want: "remove" }), worker: undefined });
      if (task) cutOff.add(task.job);
      continue;
    }
    const { start = [], run = [], stop = [] } = type;
    if (!task && !isDeepStrictEqual([start, run, stop], [record.start, record.run, record.stop]))
      record.want = "remove";
    const state = record.want === "remove" ? "stopping" : task ? "busy" : record.isReady ? "idle" : "starting";
    const job = state === "busy" ? ledger.jobs.get(task!.job)?.job : undefined;
    ledger.track({ record, worker: scheduler.restore({ type, kind }, node, state, since, job) });
  }
  for (const id of cutOff) {
    const live = ledger.jobs.get(id);
    if (live) ledger.interrupt(live, "its node is no longer in the pool", now);
  }
  return records.filter(({ seat }) => seat);
}
