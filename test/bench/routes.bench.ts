// Every GET route, the main changes and the commands that read, on a small fleet and a large one, whose size NODES sets.
import { JOB_USER } from "../queue/account.ts";
import { until } from "../support/daemons.ts";
import { inClosedNetwork, inOwnProcess } from "./apart.ts";
import { LoadedCollector } from "./loaded-collector.ts";
import { DEPLOYMENT, POOL, rangeOf, REAL_NODE, WORKER } from "./route-calls.ts";
import type { Row } from "./row.ts";

const SIZES = [10, Number(process.env.NODES ?? 10_000)];

export async function measure(size: number): Promise<Row[]> {
  const config = {
    pools: { [POOL]: { nodes: rangeOf(size), keepAwake: size }, batch: { nodes: REAL_NODE, keepAwake: 1 } },
    deployments: { [DEPLOYMENT]: { unit: "web@.service", pool: POOL, replicas: 0, ports: "8001-8002" } },
    workers: { [WORKER]: { pool: "batch" } },
  };
  const collector = await LoadedCollector.start({ config });
  const { fleet } = collector;
  try {
    // Generated nodes have no processes and take no jobs.
    await fleet.join([REAL_NODE], { config: { jobs: { workers: [WORKER], user: JOB_USER } } });
    await until("a job is admitted", () => fleet.api("/jobs", { body: { worker: WORKER, command: ["echo", "done"] } }));
    await collector.generators.growTo(size);
    await collector.settle();
    return await inOwnProcess<Row[]>(import.meta.resolve("./route-timing.ts"), "timeAll", fleet.data, size);
  } finally {
    await collector.end();
  }
}

export async function run(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const size of SIZES) rows.push(...(await inClosedNetwork<Row[]>(import.meta.url, "measure", size)));
  return rows;
}
