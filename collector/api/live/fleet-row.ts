import { instancesOf, probeFacts } from "../../../shared/facts/catalogue.ts";
import type { NodeState } from "../../../shared/node.ts";
import { freshForMs } from "../../../shared/series.ts";
import type { FleetNode } from "../../fleet/fleet.ts";
import type { FleetRow, Reading } from "./protocol.ts";
import type { Scene } from "./scene.ts";

/** A fact's highest instance, unless it is stale. `now` is `performance.now()`. */
export function highestReading(node: FleetNode, name: string, now: number): Reading | undefined {
  const fact = probeFacts.get(name)!;
  const latest = node.latest.get(fact.probe);
  if (!latest || now - latest.arrivedAt > freshForMs(latest.sample.layout)) return undefined;
  let highest: Reading | undefined;
  for (const instance of instancesOf(fact, latest.sample.layout)) {
    const value = instance.read(latest.sample);
    if (value !== undefined && (!highest || value > highest.value!)) highest = { params: instance.params, value };
  }
  return highest;
}

/** The gap is for what else can be wrong with a node that is up. */
const stateRank: Record<NodeState, number> = {
  down: 0,
  silent: 1,
  unknown: 2,
  suspect: 3,
  waking: 7,
  stopping: 7,
  up: 8,
  off: 9,
};

/** How much a node needs a person (0 is the most), and why. */
export function concernOf(node: FleetNode, scene: Scene): { rank: number; note: string } {
  if (node.state !== "up") return { rank: stateRank[node.state], note: node.stateReason };
  const alert = scene.alertsByNode.get(node.id)?.[0];
  if (alert) return { rank: alert.level === "warn" ? 5 : 4, note: alert.message };
  if (!node.approved) return { rank: 6, note: "not approved, so it gets no actions" };
  const unwell = node.health.find(({ status }) => status !== "ok");
  return unwell ? { rank: 6, note: `${unwell.probe}: ${unwell.detail}` } : { rank: stateRank.up, note: "" };
}

export function fleetRow(node: FleetNode, scene: Scene, factNames: readonly string[], now: number): FleetRow {
  const facts: FleetRow["facts"] = {};
  for (const name of factNames) {
    const reading = highestReading(node, name, now);
    if (reading) facts[name] = reading;
  }
  const { name, domain, role, state } = node;
  const alerts = scene.alertsByNode.get(node.id) ?? [];
  return {
    id: String(node.id),
    name,
    domain,
    role,
    state,
    stateSince: new Date(node.stateSince).toISOString(),
    note: concernOf(node, scene).note,
    alerts: alerts.length,
    level: alerts[0]?.level ?? null,
    facts,
  };
}
