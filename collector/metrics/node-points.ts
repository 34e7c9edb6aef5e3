import type { Labels } from "../../shared/node.ts";
import type { MetricFamily, MetricPoint } from "../../shared/prometheus/text.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { validLabels } from "./metric.ts";

const gauge = (name: string, help: string): MetricFamily => ({ name, type: "gauge", help });

const UP = gauge("wakeherd_node_up", "1 while the node reports, 0 if it is down or silent; otherwise no value.");
const STATE = gauge("wakeherd_node_state", "1 for the state that the node is in.");
const INFO = gauge("wakeherd_node_info", "The node's domain, role and labels.");
const UNAME = gauge("node_uname_info", "The node's kernel and host name.");
const PROBE = gauge("wakeherd_probe_unwell", "1 for a probe that is broken, or whose subject is.");

/** A node that is off on purpose, or out of sight, is neither up nor down. */
const UP_IN_STATE: Partial<Record<FleetNode["state"], number>> = { up: 1, suspect: 1, silent: 0, down: 0 };

/** Whether the node's last readings still speak for it. */
export const isReporting = ({ state }: FleetNode): boolean => UP_IN_STATE[state] === 1 || state === "stopping";

/** What the collector knows of a node besides its readings. */
export function* nodePoints(node: FleetNode): Generator<MetricPoint> {
  const { name: instance, state, domain, role, inventory } = node;
  const point = (family: MetricFamily, labels: Labels, value = 1): MetricPoint => {
    return { family, labels: { ...labels, instance }, value };
  };
  const up = UP_IN_STATE[state];
  if (up !== undefined) yield point(UP, {}, up);
  yield point(STATE, { state });
  const own = Object.entries(node.labels).map(([key, value]) => [`label_${key}`, value] as const);
  yield point(INFO, validLabels({ domain, role, ...Object.fromEntries(own) }));
  if (inventory) {
    const { platform, kernel: release, architecture: machine } = inventory.os;
    const sysname = platform.charAt(0).toUpperCase() + platform.slice(1);
    yield point(UNAME, validLabels({ nodename: inventory.hostname, sysname, release, machine }));
  }
  if (!isReporting(node)) return;
  const unwell = new Map(node.health.filter(({ status }) => status !== "ok").map((each) => [each.probe, each.status]));
  for (const [probe, status] of unwell) yield point(PROBE, validLabels({ probe, status }));
}
