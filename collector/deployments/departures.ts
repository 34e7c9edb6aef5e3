import { unitOf } from "../../shared/deployments/notes.ts";
import type { Deployment } from "./deployment.ts";
import { inSight, type Cause, type Replica, type Site } from "./site.ts";
import { endStart, type Turn } from "./turn.ts";

/** The first step of a stop: the replica no longer counts, and leaves the endpoints. */
export function withdraw({ effects }: Turn, replica: Replica, cause: Cause): void {
  replica.leaving = { ...cause, ordered: false };
  endStart(effects, replica, false, `it was withdrawn before it was ready: ${cause.why}`);
  effects.replicas.add(replica);
}

/** A replica on a node that is in doubt stays listed: it may well be serving. */
export function relist({ now, effects }: Turn, deployment: Deployment): void {
  for (const replica of deployment.replicas) {
    const listed = replica.phase === "ready" && !replica.leaving;
    deployment.relist ||= listed !== replica.listed;
    replica.listed = listed;
  }
  const { memory } = deployment;
  if (!deployment.relist && memory.edition > 0) return;
  deployment.relist = false;
  // By the time, so that a collector which was restored from a backup uses no number twice.
  memory.edition = Math.max(memory.edition + 1, Math.floor(now));
  effects.deployments.add(deployment);
  for (const follower of deployment.followers) effects.ordered.add(follower);
}

export function followingOf(site: Site, { name }: Deployment): Site["follows"][number] {
  return site.follows.find(({ deployment }) => deployment === name)!;
}

function balancerBehind(deployment: Deployment, edition: number): string | undefined {
  for (const site of deployment.followers) {
    const following = followingOf(site, deployment);
    const hasIt = site.heard && following.edition >= edition && following.edition <= deployment.memory.edition;
    if (hasIt || site.state === "gone") continue;
    const trouble = inSight(site) ? following.fault : `it is ${site.stateWord}`;
    return `${site.name} has yet to take it out of its endpoints${trouble ? `: ${trouble}` : ""}`;
  }
  return undefined;
}

function waitOf(turn: Turn, deployment: Deployment, { leaving, phase, site, detail }: Replica): string | undefined {
  if (!inSight(site)) return `its node is ${site.stateWord}`;
  if (leaving!.ordered) return `it is stopping${detail && phase === "stopping" ? `: ${detail}` : ""}`;
  if (phase !== "failed" && deployment.settings.ports) {
    const behind = balancerBehind(deployment, (leaving!.edition ??= deployment.memory.edition));
    if (behind) return behind;
    if (turn.now < (leaving!.quietAt ??= turn.now + deployment.settings.linger)) return "its last requests may finish";
  }
  return turn.hold(site, leaving!.asked || site.draining);
}

/** Has withdrawn replicas stopped once no request can reach them, and gives what the first of the rest waits for. */
export function seeOff(turn: Turn, deployment: Deployment): string | undefined {
  let first: string | undefined;
  for (const replica of deployment.replicas) {
    if (!replica.leaving) continue;
    const wait = waitOf(turn, deployment, replica);
    first ??= `${unitOf(replica.spec)} on ${replica.site.name} is withdrawn, and ${wait ?? "it is stopping"}`;
    if (wait) continue;
    replica.leaving.ordered = true;
    turn.effects.replicas.add(replica);
    turn.effects.ordered.add(replica.site);
  }
  return first;
}
