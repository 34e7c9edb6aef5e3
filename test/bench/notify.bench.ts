import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AlertBoard } from "../../collector/alerts/board.ts";
import { EventLog } from "../../collector/events.ts";
import { Fleet } from "../../collector/fleet/fleet.ts";
import { notifyConfig } from "../../collector/notify/config.ts";
import { startNotify } from "../../collector/notify/start.ts";
import { Database } from "../../collector/storage/database.ts";
import { lostSight, nodeDown } from "../notify/alerts.ts";
import { row, type Row } from "./row.ts";

const TRIALS = 5;

/** Milliseconds from the first of many alerts to their digest at a webhook, with no grouping wait. */
async function burst(nodes: number, covered: boolean): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-"));
  const server = createServer((request, response) => request.resume().on("end", () => response.end()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const log = { info() {}, warn() {}, error() {} };
  const database = new Database(join(folder, "db"), log);
  const core = {
    log,
    database,
    events: new EventLog(database, log),
    fleet: new Fleet(),
    alerts: new AlertBoard(database),
  };
  for (let id = 1; id <= nodes; id++) core.fleet.add({ id, name: `n${id}`, domain: "lab", labels: {}, state: "down" });
  const receivers = { hook: { type: "webhook", url: `http://127.0.0.1:${server.address().port}/` } };
  const config = notifyConfig(folder).parse({ receivers, groupWait: "0s" });
  const notify = startNotify(core, { config, silenced: () => false, viewUrl: "http://127.0.0.1:7411/" });

  const start = performance.now();
  for (let id = 1; id <= nodes; id++) core.alerts.put(nodeDown(id));
  if (covered) core.alerts.put(lostSight("lab"));
  await once(server, "request");
  const took = performance.now() - start;

  await notify.close();
  database.close();
  server.close();
  rmSync(folder, { recursive: true });
  return took;
}

export async function run(): Promise<Row[]> {
  const rows = [];
  for (const [nodes, covered] of [
    [1000, false],
    [10_000, false],
    [10_000, true],
  ] as const) {
    const ours = [];
    for (let trial = 0; trial < TRIALS; trial++) ours.push(await burst(nodes, covered));
    const quantity = `${nodes} alerts stored and sent as one notice${covered ? " of their lost domain" : ""}`;
    rows.push(row({ quantity, unit: "ms", ours }));
  }
  return rows;
}
