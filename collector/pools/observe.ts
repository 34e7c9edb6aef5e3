import type { FleetNode } from "../fleet/fleet.ts";
import type { PowerStatus } from "../power/switch.ts";
import type { Handover } from "./handover.ts";
import { loadOf } from "./load.ts";
import { BOOT_SLACK_MS, type Cause, type Member } from "./member.ts";
import type { Wish } from "./moves.ts";

/** A node that drops out of sight, as all do when the collector starts, counts as on for this long. */
const GRACE_MS = 120_000;
const PASSED_OVER_MS = 3_600_000;
/** What makes a shutdown wait its turn, or be logged only, says nothing about whether the node is in use. */
const TURN_TAKING = new Set(["queued", "busy", "stagger", "wrong-state", "doubt", "dry-run"]);

const ABSENT = { code: "absent", reason: 'no such node has joined, and the config gives it no "address"' };
const UNAPPROVED = { code: "unapproved", reason: "it is not approved" };
const DISABLED = { code: "disabled", reason: "an administrator has disabled it in the workload manager" };
const WAKE_FAILED = { code: "wake-failed", reason: "its last wake came to nothing, so other nodes are tried first" };
const DOWN = { code: "down", reason: "it is down, so other nodes are tried first" };
const SILENT = { code: "silent", reason: "its agent is silent, so other nodes are tried first" };

/** A member, with what the running pool remembers of it. */
export interface LiveMember extends Member {
  readonly configuredBootMs: number;
  readonly configuredCores: number | undefined;
  node: FleetNode | undefined;
  status: PowerStatus | undefined;
  /** When the wake that is underway should have had its first signal. */
  signalDueAt: number | undefined;
  /** When a wake was taken back because it was never sent. */
  passedOverAt: number;
  lastRequest: { action: "wake" | "shutdown"; at: number } | undefined;
}

function powerOf({ state, stateSince }: FleetNode, { underway }: PowerStatus, now: number): Member["power"] {
  if (state === "up" || state === "silent") return "on";
  if (state === "waking" || underway === "wake") return "waking";
  if (state === "suspect" || state === "unknown") return now - stateSince < GRACE_MS ? "unsure" : "lost";
  return state === "stopping" ? "stopping" : "off";
}

function lastResortOf(member: LiveMember, { state }: FleetNode, status: PowerStatus, now: number): Cause | undefined {
  if (state === "silent") return SILENT;
  if (member.power === "on" || member.power === "unsure") return undefined;
  if (status.wakeFailedAt !== undefined || now - member.passedOverAt < PASSED_OVER_MS) return WAKE_FAILED;
  return state === "down" && member.power === "off" ? DOWN : undefined;
}

/** Work is judged by its requests, so the load that it makes, or leaves behind as it moves, keeps no node from draining. */
function keptOf({ load, idleSince }: LiveMember, { keptOn }: PowerStatus): Cause | undefined {
  if (!keptOn || TURN_TAKING.has(keptOn.code)) return undefined;
  const wasDrained =
    load?.work === "none" &&
    idleSince !== undefined &&
    load.parts.some(({ standing }) => standing.state === "disabled");
  return keptOn.code === "load" && (load?.work === "sized" || wasDrained) ? undefined : keptOn;
}

/** Brings a member up to date from its `node` and `status`. `cordon` is what the gate asks of it. */
export function observe(
  member: LiveMember,
  handovers: readonly Handover[],
  cordon: Wish | undefined,
  now: number,
): void {
  const { name, node, status } = member;
  if (!node || !status) return void Object.assign(member, { power: "lost", barred: ABSENT });
  const power = (member.power = powerOf(node, status, now));
  // A node that somebody had just switched on seems to boot in no time.
  member.bootMs = Math.max(status.bootMs ?? member.configuredBootMs, member.configuredBootMs / 2);
  const cpu = member.configuredCores ?? (node.inventory?.cpu.cores || 1);
  member.size = node.inventory?.memoryBytes ? { cpu, memory: node.inventory.memoryBytes } : { cpu };
  member.load = loadOf(name, member.size, handovers);
  member.kept = keptOf(member, status);

  if (power === "on") member.passedOverAt = -Infinity;
  if (power !== "waking") member.signalDueAt = undefined;
  const signalAt = node.state === "waking" ? node.stateSince : (member.signalDueAt ?? Infinity);
  member.lateAt = signalAt + member.bootMs + BOOT_SLACK_MS;
  member.lastResort = lastResortOf(member, node, status, now);

  const isAsleep = power === "off" || power === "stopping";
  if (!node.approved) member.barred = UNAPPROVED;
  else if (cordon && (cordon.of === "cordon" || member.load))
    member.barred = { code: "cordoned", reason: cordon.reason };
  else if (handovers.some((handover) => handover.isWithheld(name))) member.barred = DISABLED;
  else member.barred = isAsleep && status.unwakeable ? { code: "unwakeable", reason: status.unwakeable } : undefined;
}
