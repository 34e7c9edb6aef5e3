import { unitOf } from "../../shared/deployments/notes.ts";
import { formatDuration } from "../../shared/duration.ts";
import { noCrashes, type Deployment } from "./deployment.ts";
import type { Replica } from "./site.ts";
import { decide, type Turn } from "./turn.ts";

const FIRST_WAIT_MS = 10_000;
const LONGEST_WAIT_MS = 300_000;
/** A replica that ran this long did not crash in a loop, and this long without a crash ends one. */
const PROVEN_MS = 600_000;
const NODES_AVOIDED = 100;

/** Counts a replica's failure. The first is replaced at once; then the wait doubles. */
export function countCrash(turn: Turn, deployment: Deployment, replica: Replica, what: string): void {
  const { now } = turn;
  const { crashes } = deployment.memory;
  const reason = `${unitOf(replica.spec)} on ${replica.site.name} ${what}`;
  const isYoung = replica.startedAt > 0 && (replica.why !== undefined || now - replica.startedAt < PROVEN_MS);
  if (isYoung) crashes.nodes = [...new Set([...crashes.nodes, replica.site.name])].slice(-NODES_AVOIDED);
  // Replicas that were started together and fail together are one try.
  if (!isYoung || replica.startedAt < crashes.lastAt) return decide(turn, deployment, { kind: "replace", reason });
  const waitMs = crashes.count === 0 ? 0 : Math.min(FIRST_WAIT_MS * 2 ** (crashes.count - 1), LONGEST_WAIT_MS);
  Object.assign(crashes, { count: crashes.count + 1, lastAt: now, notBefore: now + waitMs, detail: reason });
  if (waitMs === 0) return decide(turn, deployment, { kind: "replace", reason });
  const next = `after ${crashes.count} failures in a row, the next start waits ${formatDuration(waitMs)}`;
  decide(turn, deployment, { kind: "backoff", reason: `${reason}; ${next}` });
}

export function forgiveCrashes({ now, effects }: Turn, deployment: Deployment): void {
  const { memory, settings } = deployment;
  if (memory.crashes.count === 0 || now < memory.crashes.notBefore + settings.ready.within + PROVEN_MS) return;
  memory.crashes = noCrashes();
  effects.deployments.add(deployment);
}
