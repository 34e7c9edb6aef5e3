import { unitOf, type ReplicaReport, type Size } from "../../shared/deployments/notes.ts";
import { formatDuration } from "../../shared/duration.ts";
import type { DeploymentsConfig } from "./config.ts";
import { Deployment, noCrashes, type Memory } from "./deployment.ts";
import { countFor, Hold, type Measure } from "./horizontal.ts";
import { reconcile } from "./reconcile.ts";
import { newReplica, newSite, type Replica, type Site } from "./site.ts";
import { decide, Effects, endStart, type Turn } from "./turn.ts";
import { describeSize, requestsFor } from "./vertical.ts";

export interface DeploymentsSetup {
  deployments: DeploymentsConfig;
  pools: Record<string, { nodes: ReadonlySet<string> }>;
}

/**
 * The decider for deployments. It has no clock, disk or socket: set its sites' states, tell it what they report, call
 * `turn`, and carry out the effects. Times are Unix ms on a clock that never steps.
 */
export class Planner {
  readonly sites = new Map<string, Site>();
  readonly deployments = new Map<string, Deployment>();
  /** What has been decided since the last turn, which hands it on. */
  effects = new Effects();
  readonly #run: string;
  #lastId = 0;

  /** `run` starts each replica's id, so no other run may have used it. */
  constructor({ deployments, pools }: DeploymentsSetup, run: string, saved?: ReadonlyMap<string, Memory>) {
    this.#run = run;
    const sitesOf = new Map<string, Site[]>();
    for (const [name, settings] of Object.entries(deployments)) {
      const { pool } = settings;
      if (!sitesOf.has(pool))
        sitesOf.set(
          pool,
          Array.from(pools[pool]!.nodes, (node) => this.site(node, pool)),
        );
      this.deployments.set(name, new Deployment(name, settings, sitesOf.get(pool)!, saved?.get(name)));
    }
    for (const deployment of this.deployments.values()) {
      const { with: partners, apartFrom } = deployment.settings.require;
      deployment.partners.push(...partners.map((name) => this.deployments.get(name)!));
      for (const rival of apartFrom.map((name) => this.deployments.get(name)!)) {
        if (rival === deployment) continue;
        deployment.rivals.push(rival);
        rival.rivals.push(deployment);
      }
    }
  }

  site(name: string, pool?: string): Site {
    if (!this.sites.has(name)) this.sites.set(name, newSite(name, pool));
    return this.sites.get(name)!;
  }

  setFollows(site: Site, follows: Site["follows"]): void {
    for (const { deployment } of site.follows) this.deployments.get(deployment)?.followers.delete(site);
    site.follows = follows;
    for (const { deployment } of follows) this.deployments.get(deployment)?.followers.add(site);
  }

  /** Takes a node's word for what runs on it, and adopts what is new. */
  hear(site: Site, { templates, replicas, stopped, follows }: ReplicaReport, now: number): void {
    const { effects } = this;
    const offer = (): string => [...(site.templates ?? ["?"]), ...site.follows.map((each) => each.deployment)].join();
    const before = offer();
    site.templates = new Set(templates);
    this.setFollows(site, follows);
    if (offer() !== before) effects.sites.add(site);
    site.heard = true;
    site.strays = [];
    const [ids, units] = [
      new Set(replicas.map(({ spec }) => spec.id)),
      new Set(replicas.map(({ spec }) => unitOf(spec))),
    ];
    for (const replica of site.replicas.values()) {
      const { spec, phase, leaving } = replica;
      // Its order may still be on the way.
      const isAwaited = phase === "ordered" && !stopped.includes(spec.id) && !units.has(unitOf(spec));
      if (ids.has(spec.id) || isAwaited) continue;
      if (leaving)
        effects.endings.push({ replica, verb: "stop", succeeded: true, why: leaving.why, reason: "it has stopped" });
      this.#forget(replica, "its node does not have it");
    }
    for (const { spec, phase, detail } of replicas) {
      const replica = site.replicas.get(spec.id) ?? this.#adopt(site, spec, now);
      if (!replica) {
        if (phase !== "failed") site.strays.push(unitOf(spec));
        continue;
      }
      replica.detail = detail;
      if (phase === replica.phase) continue;
      // What a node finds dead after a boot has been replaced already, and is only cleared away.
      const isFoundDead = phase === "failed" && replica.phase === "ordered" && replica.startedAt === 0;
      if (isFoundDead) replica.leaving = { why: "it was found dead", asked: false, ordered: false };
      Object.assign(replica, { phase, since: now });
      if (phase === "ready") endStart(effects, replica, true, "it is ready");
      if (phase === "stopping") replica.leaving ??= { why: "its stop had begun", asked: false, ordered: true };
      effects.replicas.add(replica);
    }
  }

  /** One decision of horizontal scaling. Gives the time at which a hold that keeps the count up lapses. */
  measure(deployment: Deployment, measures: readonly Measure[], now: number): number {
    const { memory, settings } = deployment;
    if (!settings.scale || memory.fixedBy !== undefined || measures.length === 0) return Infinity;
    const { min, max, hold } = settings.scale;
    const result = countFor(memory.wanted, measures, settings.scale);
    const held = deployment.hold.add(result.count, now, hold);
    const to = Math.max(min, Math.min(max, Math.max(result.count, Math.min(held.count, memory.wanted))));
    const kept = `; ${result.count} would do, but ${to} were needed within the last ${formatDuration(hold)}`;
    deployment.verdict = result.reason + (to > result.count ? kept : "");
    if (to !== memory.wanted)
      decide({ now, effects: this.effects }, deployment, { kind: "scale", to, reason: deployment.verdict });
    return held.lapsesAt;
  }

  recommend(deployment: Deployment, recommended: Size, now: number): void {
    const { memory, settings } = deployment;
    const [before, requests] = [memory.requests, requestsFor(settings, memory.requests, recommended)];
    memory.recommended = {
      cpu: recommended.cpu || memory.recommended.cpu,
      memory: recommended.memory || memory.recommended.memory,
    };
    this.effects.deployments.add(deployment);
    if (requests.cpu === before.cpu && requests.memory === before.memory) return;
    deployment.resize(requests);
    const which = settings.vertical.mode === "auto" ? "all" : "new";
    const reason = `by their past use, ${which} replicas get ${describeSize(requests)} in place of ${describeSize(before)}`;
    decide({ now, effects: this.effects }, deployment, { kind: "resize", reason });
  }

  /** Sets the count by hand. Without one, the config decides again. */
  fix(deployment: Deployment, count: number | undefined, by: string, now: number): void {
    deployment.memory.fixedBy = count === undefined ? undefined : by;
    const to = count ?? configuredCount(deployment);
    const reason = count === undefined ? `${by} left the count to the config` : `${by} set the count`;
    deployment.hold = new Hold(to);
    deployment.verdict = "";
    decide({ now, effects: this.effects }, deployment, { kind: "scale", to, reason, by });
  }

  restart(deployment: Deployment, by: string, now: number): void {
    Object.assign(deployment.memory, { round: deployment.memory.round + 1, restartedBy: by, crashes: noCrashes() });
    decide({ now, effects: this.effects }, deployment, {
      kind: "restart",
      reason: `${by} asked for a rolling restart`,
      by,
    });
  }

  turn(now: number, hold: Turn["hold"]): Effects {
    const { effects } = this;
    const turn: Turn = { now, effects, hold, newId: () => `${this.#run}-${++this.#lastId}` };
    for (const site of this.sites.values()) if (site.state === "gone") this.#lose(turn, site);
    for (const deployment of this.deployments.values()) {
      const { wanted, fixedBy } = deployment.memory;
      const to = fixedBy === undefined ? configuredCount(deployment) : wanted;
      if (to !== wanted) decide(turn, deployment, { kind: "scale", to, reason: "the config has changed" });
      reconcile(turn, deployment, this.deployments);
    }
    this.effects = new Effects();
    return effects;
  }

  /** Its replicas are forgotten. If it comes back with them, they are adopted, and the surplus goes as any other. */
  #lose(turn: Turn, site: Site): void {
    site.heard = false;
    if (site.strays.length > 0) site.strays = [];
    if (site.replicas.size === 0) return;
    const counts = new Map<string, number>();
    for (const replica of site.replicas.values()) {
      const { deployment } = replica.spec;
      if (!replica.leaving) counts.set(deployment, (counts.get(deployment) ?? 0) + 1);
      this.#forget(replica, `its node is ${site.stateWord}`);
    }
    for (const [name, count] of counts) {
      const reason = `${site.name} is ${site.stateWord}, and had ${count} of its replicas`;
      decide(turn, this.deployments.get(name)!, { kind: "replace", reason });
    }
  }

  #forget(replica: Replica, reason: string): void {
    endStart(this.effects, replica, false, reason);
    this.deployments.get(replica.spec.deployment)!.remove(replica);
    this.effects.replicas.add(replica);
  }

  /** Only from a node that may run it, or any node could draw a service's requests to itself. */
  #adopt(site: Site, spec: Replica["spec"], now: number): Replica | undefined {
    const deployment = this.deployments.get(spec.deployment);
    if (!deployment || deployment.settings.pool !== site.pool) return undefined;
    const replica = newReplica(spec, site, now);
    deployment.add(replica);
    return replica;
  }
}

function configuredCount({ settings: { scale, replicas = 1 }, memory }: Deployment): number {
  return scale ? Math.max(scale.min, Math.min(scale.max, memory.wanted)) : replicas;
}
