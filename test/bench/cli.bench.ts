import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { viewConfig } from "../../collector/api/config.ts";
import { viewRoutes } from "../../collector/api/live/view-routes.ts";
import { startApi } from "../../collector/api/start.ts";
import type { FleetNode } from "../../collector/fleet/fleet.ts";
import { callCollector } from "../../cli/client.ts";
import { commands } from "../../cli/command-list.ts";
import { fleetNode, openCore } from "../support/core.ts";
import { BIN } from "../support/daemons.ts";
import { row, type Row, type Target } from "./row.ts";

const TRIALS = 7;
const LARGE = 10_000;

/** Each changes nothing, so that it can be repeated. A command that has no such line is timed with --help. */
const LINES = [
  "nodes --fact cpu,memory --sort cpu",
  "top",
  "node show web1",
  "node processes db1",
  "domains",
  "alerts",
  "events",
  "actions",
  "query cpu.busyPercent",
  "facts",
  "gate",
  "power",
  "energy",
  "token list",
  "api-token list",
  "notify receivers",
  "silence --list",
  "ack --list",
  "restart web2 sample --dry-run",
  "reboot db1 --dry-run",
  "shutdown db1 --dry-run",
  "wake db1 --dry-run",
  "command db1 flush-cache --dry-run",
  "probe",
  "completion bash",
];

async function timed(quantity: string, args: string[], env: NodeJS.ProcessEnv, target?: Target): Promise<Row> {
  const trials: number[] = [];
  for (let trial = 0; trial < TRIALS; trial++) {
    const start = performance.now();
    // Node reads extra certificates at every start, which is the machine's cost and not the command's.
    const child = spawn(process.execPath, args, {
      env: { PATH: process.env.PATH, ...env },
      stdio: ["ignore", "ignore", 2],
    });
    const [status] = (await once(child, "close")) as [number | null];
    if (status !== 0) throw new Error(`${quantity} ended with status ${status}`);
    trials.push(performance.now() - start);
  }
  return row({ quantity, unit: "ms", ours: trials, target });
}

async function onSmallFleet(): Promise<Row[]> {
  const demo = spawn(process.execPath, [BIN, "demo", "--nodes", "5", "--no-story", "--json"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const ended = once(demo, "close");
  try {
    const [first] = (await Promise.race([once(demo.stdout, "data"), ended])) as [Buffer];
    const { data, url } = JSON.parse(String(first)) as { data: string; url: string };
    const { token } = await callCollector<{ token: string }>({ data }, "/api-tokens", { body: { name: "bench" } });
    const [local, remote] = [{ WAKEHERD_DATA: data }, { WAKEHERD_URL: new URL(url).origin, WAKEHERD_API_TOKEN: token }];
    const others = Object.keys(commands).filter((name) => !LINES.some((line) => line.split(" ")[0] === name));
    const rows: Row[] = [];
    for (const line of [...LINES, "--help", ...others.map((name) => `${name} --help`)]) {
      rows.push(await timed(`wakeherd ${line}`, [BIN, ...line.split(" ")], local));
    }
    return [
      await timed("wakeherd nodes, 5 nodes", [BIN, "nodes"], local, { atMost: 150 }),
      await timed("wakeherd nodes --url, 5 nodes", [BIN, "nodes"], remote, { atMost: 150 }),
      await timed("Tab after wakeherd wake", [BIN, "completion", "bash", "--line", "wakeherd wake "], local),
      ...rows,
    ];
  } finally {
    demo.kill();
    await ended;
  }
}

async function onLargeFleet(dataDir: string): Promise<Row[]> {
  const core = openCore();
  for (let id = 1; id <= LARGE; id++) core.fleet.add(fleetNode(id, { labels: { rack: `r${id % 250}` } }) as FleetNode);
  const actions = Object.assign(new EventEmitter(), { recent: () => [] });
  const api = await startApi(core, {
    config: viewConfig(dataDir).parse({ listen: "127.0.0.1:0" }),
    dataDir,
    routes: viewRoutes(core, actions),
    actions,
    issueCertificate: () => Promise.reject(new Error("loopback needs no certificate")),
  });
  const rows: Row[] = [];
  for (const line of ["nodes", "nodes --json", "nodes --search rack=r7"]) {
    rows.push(await timed(`wakeherd ${line}, 10,000 nodes`, [BIN, ...line.split(" ")], { WAKEHERD_DATA: dataDir }));
  }
  await api.close();
  core.database.close();
  return rows;
}

export async function run(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-bench-"));
  try {
    writeFileSync(join(folder, "empty.mjs"), "");
    const floor = await timed("Node with an empty program", [join(folder, "empty.mjs")], {});
    return [floor, ...(await onLargeFleet(folder)), ...(await onSmallFleet())];
  } finally {
    rmSync(folder, { recursive: true });
  }
}
