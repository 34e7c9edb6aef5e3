// The deadline queue beside a fresh worker for each job, and its admission through HTTP onto the disk.
// WAKEHERD_SWF names a real log in the Standard Workload Format, such as one of the Parallel Workloads Archive.
import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import type { JobJson, WorkersJson } from "../../collector/queue/json.ts";
import { readJobLog, type LoggedJob } from "../../collector/queue/swf.ts";
import { JOB_USER } from "../queue/account.ts";
import { served, stream } from "../queue/settings.ts";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { row, type Row } from "./row.ts";
import { cpuMs } from "./usage.ts";

const FRESH = "a fresh worker per job";
const REQUESTS = 20_000;
const CLIENTS = 64;

async function compared(name: string, jobs: LoggedJob[], isOverload: boolean): Promise<Row[]> {
  const [warm, fresh] = [await served(jobs), await served(jobs, { reuse: false })];
  const [key, what, unit, target] = isOverload
    ? (["inTime", "jobs finished in time", "jobs", { atLeast: 2 }] as const)
    : (["meanWaitSeconds", "mean wait", "s", { atMost: 0.5 }] as const);
  return [
    row({ quantity: `${name}: ${what}`, unit, ours: warm[key], peer: { name: FRESH, figure: fresh[key] }, target }),
    row({
      quantity: `${name}: late, of ${warm.admitted} admitted`,
      unit: "jobs",
      ours: warm.late,
      target: { atMost: 0 },
    }),
  ];
}

async function realLog(file: string | undefined): Promise<Row[]> {
  if (!file) {
    console.error("WAKEHERD_SWF names no log, so the rows for a real one are missing.");
    return [];
  }
  // The estimates have to hold.
  const jobs = readJobLog(file).jobs.map((job) => ({ ...job, estimateMs: Math.max(job.estimateMs, job.runMs) }));
  const short = jobs.filter(({ runMs }) => runMs <= 120_000).slice(0, 5000);
  const squeeze = 3_600_000 / short.at(-1)!.submitMs;
  const flood = short.map((job) => ({ ...job, submitMs: Math.round(job.submitMs * squeeze) }));
  return [
    ...(await compared("Real log, first 5,000 jobs", jobs.slice(0, 5000), false)),
    ...(await compared("Its short jobs within an hour", flood, true)),
  ];
}

/** One node stands for the published 400 cores. Its workers never become ready, so the collector is what is measured. */
async function admission(): Promise<Row[]> {
  const workers = {
    vm: { pool: "batch", start: ["tail", `--pid=${process.pid}`, "-f", "/dev/null"], startTime: "3m" },
  };
  const config = { nodes: { n: { cores: 400 } }, pools: { batch: { nodes: "n", keepAwake: 1 } }, workers };
  const fleet = await LoopbackFleet.start({ config, rules: {} });
  const agent = new Agent({ keepAlive: true });
  try {
    const [node] = await fleet.join(["n"], { config: { probes: ["load"], jobs: { workers: ["vm"], user: JOB_USER } } });
    await until(
      "the node takes jobs",
      async () => ((await fleet.api("/workers")) as WorkersJson).types[0]!.nodes === 1,
    );
    const url = new URL("/api/jobs", (await fleet.api("/login-links", { method: "POST" })).url);
    const { token } = await fleet.api("/api-tokens", { body: { name: "bench", scopes: ["jobs"] } });
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const post = (index: number): Promise<Partial<JobJson>> =>
      new Promise((resolve, reject) => {
        const body = {
          worker: "vm",
          command: ["true"],
          estimate: `${10 + (index % 41)}s`,
          deadline: `${10 + (index % 21)}m`,
        };
        request(url, { method: "POST", agent, headers }, (response) => {
          if (response.statusCode !== 200 && response.statusCode !== 409)
            reject(new Error(`status ${response.statusCode}`));
          resolve(json(response) as Promise<Partial<JobJson>>);
        })
          .on("error", reject)
          .end(JSON.stringify(body));
      });
    let [sent, admitted] = [0, 0];
    const client = async (): Promise<void> => {
      while (sent < REQUESTS) if ((await post(sent++)).id !== undefined) admitted++;
    };
    const [began, before] = [performance.now(), cpuMs(fleet.collector.pid)];
    await Promise.all(Array.from({ length: CLIENTS }, client));
    const [seconds, usedMs] = [(performance.now() - began) / 1000, cpuMs(fleet.collector.pid) - before];
    await Promise.all([fleet.collector.stop("SIGKILL"), node!.stop()]);
    fleet.collector.start();
    await fleet.ready();
    const [{ waiting, running }] = (await fleet.api("/workers")).types;
    return [
      row({
        quantity: "Requests through HTTP, with mixed deadlines",
        unit: "a second",
        ours: REQUESTS / seconds,
        target: { atLeast: 2000 },
      }),
      row({
        quantity: "The collector's CPU time for one",
        unit: "µs",
        ours: (usedMs / REQUESTS) * 1000,
        target: { atMost: 500 },
      }),
      row({
        quantity: `Lost in a crash right after, of ${admitted} admitted`,
        unit: "jobs",
        ours: admitted - waiting - running,
        target: { atMost: 0 },
      }),
    ];
  } finally {
    agent.destroy();
    await fleet.end();
  }
}

export async function run(): Promise<Row[]> {
  return [
    ...(await compared("Published setting, 1 job a second", stream(1, 3600, [30, 300]), false)),
    ...(await compared("Published setting, 200 a second", stream(200, 120, [30, 90]), true)),
    ...(await realLog(process.env.WAKEHERD_SWF)),
    ...(await admission()),
  ];
}
