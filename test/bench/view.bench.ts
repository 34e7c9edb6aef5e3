import { EventEmitter, once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { WebSocket } from "ws";
import { viewConfig } from "../../collector/api/config.ts";
import type { LiveMessage } from "../../collector/api/live/protocol.ts";
import { startApi } from "../../collector/api/start.ts";
import type { Fleet } from "../../collector/fleet/fleet.ts";
import { fleetNode, openCore } from "../support/core.ts";
import { row, type Row } from "./row.ts";

const NODES = 10_000;
const VIEWERS = 100;
const SLICE_MS = 20;
const FACT = "uptime.seconds";
const layout = { probe: "uptime", periodMs: 1000, series: [{ name: "seconds" }] };

/** Every node reports once a second. A reading's value is the moment it was taken in, so a viewer can time it. */
function report(fleet: Fleet): NodeJS.Timeout {
  const slices = 1000 / SLICE_MS;
  let turn = 0;
  return setInterval(() => {
    for (let id = (turn++ % slices) + 1; id <= NODES; id += slices) {
      const now = performance.now();
      const sample = { layout, values: Float64Array.of(now), deltas: Float64Array.of(NaN), elapsedMs: 1000 };
      fleet.receive(fleet.get(id)!, [sample], Date.now(), now);
    }
  }, SLICE_MS);
}

/** The viewers share the collector's process, so their own work counts against it. */
async function delays(): Promise<number[]> {
  const dataDir = mkdtempSync(join(tmpdir(), "wakeherd-"));
  const core = openCore();
  for (let id = 1; id <= NODES; id++) core.fleet.add(fleetNode(id) as Parameters<Fleet["add"]>[0]);
  const api = await startApi(core, {
    config: viewConfig(dataDir).parse({ listen: "127.0.0.1:0" }),
    dataDir,
    routes: [],
    actions: Object.assign(new EventEmitter(), { recent: () => [] }),
    issueCertificate: () => Promise.reject(new Error("loopback needs no certificate")),
  });
  const found: number[] = [];
  for (let viewer = 0; viewer < VIEWERS; viewer++) {
    const socket = new WebSocket(`ws+unix://${dataDir}/api.sock:/api/live`);
    socket.on("message", (data: Buffer) => {
      const message = JSON.parse(data.toString()) as LiveMessage;
      for (const each of "rows" in message ? Object.values(message.rows) : []) {
        if ("note" in each && each.facts[FACT]) found.push(performance.now() - Number(each.facts[FACT].value));
      }
    });
    await once(socket, "open");
    socket.send(JSON.stringify({ fleet: { facts: [FACT], offset: viewer * 75, limit: 150 } }));
  }
  const reporting = report(core.fleet);
  await sleep(8000);
  clearInterval(reporting);
  await api.close();
  core.database.close();
  rmSync(dataDir, { recursive: true });
  return found.sort((a, b) => a - b);
}

export async function run(): Promise<Row[]> {
  const found = await delays();
  const script = readdirSync("dist/web").find((name) => name.endsWith(".js"))!;
  return [
    row({
      quantity: `Sample taken in to WebSocket message, p99, ${VIEWERS} viewers of 10,000 nodes`,
      unit: "ms",
      ours: found[Math.floor(found.length * 0.99)] ?? NaN,
      target: { atMost: 250 },
    }),
    row({
      quantity: "The live view's script, gzipped",
      unit: "kB",
      ours: gzipSync(readFileSync(join("dist/web", script))).length / 1000,
      target: { atMost: 100 },
    }),
  ];
}
