import type { NodeState } from "../../../shared/node.ts";
import { iso } from "../../../shared/time-text.ts";
import type { FleetNode } from "../../fleet/fleet.ts";
import type { FactReader } from "./fact-reader.ts";
import type { FleetRow } from "./protocol.ts";
import type { Scene } from "./scene.ts";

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

export function needsAttention(node: FleetNode, scene: Scene): boolean {
  return concernOf(node, scene).rank < stateRank.waking;
}

/** The part of a row that readings do not change. */
export function rowHead(node: FleetNode, scene: Scene): Omit<FleetRow, "facts"> {
  const { name, domain, role, state } = node;
  const alerts = scene.alertsByNode.get(node.id) ?? [];
  return {
    id: String(node.id),
    name,
    domain,
    role,
    state,
    stateSince: iso(node.stateSince),
    note: concernOf(node, scene).note,
    alerts: alerts.length,
    level: alerts[0]?.level ?? null,
  };
}

export function rowFacts(node: FleetNode, readers: readonly FactReader[], now: number): FleetRow["facts"] {
  const facts: FleetRow["facts"] = {};
  for (const reader of readers) {
    const reading = reader.read(node, now);
    if (reading) facts[reader.spec] = reading;
  }
  return facts;
}
