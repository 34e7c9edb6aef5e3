import { EventEmitter } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { gateConfig } from "../../collector/actions/config.ts";
import { startActions } from "../../collector/actions/start.ts";
import type { FleetNode } from "../../collector/fleet/fleet.ts";
import type { CommandResult, Plan } from "../../shared/action.ts";
import { SERVICE_SERIES, SERVICE_STATES } from "../../shared/facts/services.ts";
import { fleetNode, openCore } from "../support/core.ts";
import { row, type Row } from "./row.ts";

const layout = { probe: "services", periodMs: 60_000, series: [{ name: SERVICE_SERIES, labels: { name: "web" } }] };
const offer = { services: [{ name: "web", startTimeMs: 0, dependsOn: [] }], checks: [], commands: [], reboot: false };
const plan: Plan = { steps: [{ type: "restart", service: "web" }], escalation: [] };

function cpuMsSince(before: NodeJS.CpuUsage): number {
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** A service dies on every node, each in a frame of its own, with the journal on a real disk. */
async function burst(nodes: number, budgets: object): Promise<{ firstMs: number; allMs: number; waitingMs: number }> {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-bench-"));
  const core = openCore(join(folder, "bench.db"));
  for (let id = 1; id <= nodes; id++) {
    const node = fleetNode(id, { offer }) as FleetNode;
    const values = Float64Array.of(SERVICE_STATES.indexOf("failed"));
    core.fleet.add(node);
    core.fleet.receive(node, [{ layout, values, deltas: values, elapsedMs: 0 }], Date.now(), performance.now());
  }
  let sentAt: number | undefined;
  const commands = Object.assign(new EventEmitter<{ result: [number, CommandResult] }>(), {
    send: () => Boolean((sentAt ??= performance.now())),
  });
  const actions = startActions(core, { config: gateConfig.parse({ budgets }), timeZone: "UTC", commands });
  await sleep(300);

  const [startedAt, cpuAtStart] = [performance.now(), process.cpuUsage()];
  for (let node = 1; node <= nodes; node++) {
    const about = { key: `down ${node}`, rule: "down", node, instance: {}, message: "", evidence: [], plan };
    core.alerts.put({ ...about, level: "act", state: "firing", since: 0, firedAt: 0 });
    await nextTurn();
  }
  core.database.flush();
  const allMs = cpuMsSince(cpuAtStart);
  const cpuAtRest = process.cpuUsage();
  await sleep(3000);
  const waitingMs = cpuMsSince(cpuAtRest) / 3;

  actions.close();
  core.database.close();
  rmSync(folder, { recursive: true });
  return { firstMs: sentAt! - startedAt, allMs, waitingMs };
}

export async function run(): Promise<Row[]> {
  const rows: Row[] = [];
  const budget = { web: { service: "web", maxUnavailable: 1 } };
  for (const [nodes, budgets] of [
    [1000, budget],
    [10_000, budget],
    [10_000, {}],
  ] as const) {
    const { firstMs, allMs, waitingMs } = await burst(nodes, budgets);
    const name = `${nodes.toLocaleString("en")} alerts at once${budgets === budget ? " under a budget" : ""}`;
    rows.push(
      row({ quantity: `${name}: first command sent`, unit: "ms", ours: firstMs }),
      row({ quantity: `${name}: CPU to decide and log all`, unit: "ms", ours: allMs }),
      row({ quantity: `${name}: CPU while they wait`, unit: "ms/s", ours: waitingMs }),
    );
  }
  return rows;
}
