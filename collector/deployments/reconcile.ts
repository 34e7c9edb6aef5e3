import { unitOf } from "../../shared/deployments/notes.ts";
import { formatDuration } from "../../shared/duration.ts";
import { countOf } from "../actions/budgets.ts";
import { countCrash, forgiveCrashes } from "./crashes.ts";
import { relist, seeOff, withdraw } from "./departures.ts";
import type { Deployment } from "./deployment.ts";
import { couldTake, fits, isOpen, obstacles, Placer } from "./placement.ts";
import { inSight, isAvailable, newReplica, type Cause, type Replica, type Site } from "./site.ts";
import { sparedFirst } from "./surplus.ts";
import { endStart, type Turn } from "./turn.ts";

/** The replicas that count, in one turn. */
interface Roll {
  current: Replica[];
  /** Those that are to be replaced, each with why. */
  outdated: Map<Replica, Cause>;
  /** Those that have been unready for too long. */
  stuck: Replica[];
  available: number;
  waits: string[];
}

type All = ReadonlyMap<string, Deployment>;

function causeToMove(deployment: Deployment, { site, spec }: Replica): Cause | undefined {
  const { memory, revision } = deployment;
  if (site.draining) return { why: `${site.name} is being drained`, asked: true };
  if (spec.round < memory.round) return { why: `${memory.restartedBy} asked for a rolling restart`, asked: true };
  if (spec.revision !== revision) return { why: "the deployment's settings or size have changed", asked: false };
  const belongs = site.pool === deployment.settings.pool && deployment.suits(site);
  return belongs ? undefined : { why: `${site.name} no longer suits it`, asked: false };
}

function giveUp(turn: Turn, deployment: Deployment, replica: Replica, what: string): void {
  countCrash(turn, deployment, replica, what);
  endStart(turn.effects, replica, false, `it ${what}`);
  withdraw(turn, replica, { why: `it ${what}`, asked: false });
}

function callRoll(turn: Turn, deployment: Deployment): Roll {
  const { memory, settings } = deployment;
  const roll: Roll = { current: [], outdated: new Map(), stuck: [], available: 0, waits: [] };
  for (const replica of deployment.replicas) {
    const { phase, site, since, detail } = replica;
    if (phase === "failed" && !replica.leaving) giveUp(turn, deployment, replica, `has failed (${detail})`);
    if (replica.leaving) continue;
    // While nothing may be started in its place, it is left to come round.
    const isOverdue =
      phase !== "ready" && turn.now >= Math.max(since + settings.ready.within, memory.crashes.notBefore);
    if (isOverdue && inSight(site) && !turn.hold(site, false)) {
      roll.stuck.push(replica);
      continue;
    }
    const cause = causeToMove(deployment, replica);
    if (cause) roll.outdated.set(replica, cause);
    else roll.current.push(replica);
    if (isAvailable(replica)) roll.available++;
  }
  return roll;
}

/** One that serves goes only while more than `aim` do, which is what makes every replacement come first. */
function retire(turn: Turn, deployment: Deployment, all: All, roll: Roll, aim: number): void {
  const tryTo = (replica: Replica, cause: Cause): boolean => {
    const serves = isAvailable(replica);
    if (!inSight(replica.site) || (serves && roll.available <= aim)) return false;
    const hold = turn.hold(replica.site, cause.asked);
    if (hold) roll.waits.push(`a stop is held: ${hold}`);
    else withdraw(turn, replica, cause);
    if (!hold && serves) roll.available--;
    return !hold;
  };
  const drainsFirst = [...roll.outdated].sort(([a], [b]) => Number(b.site.draining) - Number(a.site.draining));
  for (const [replica, cause] of drainsFirst) if (tryTo(replica, cause)) roll.outdated.delete(replica);
  let surplus = roll.current.length - aim;
  if (surplus <= 0) return;
  const cause = { why: `only ${aim} are wanted`, asked: deployment.memory.cause.asked };
  for (const replica of sparedFirst(deployment, roll.current, all.values())) {
    if (surplus > 0 && tryTo(replica, cause)) surplus--;
  }
  roll.current = roll.current.filter(({ leaving }) => !leaving);
}

function addReplica(turn: Turn, deployment: Deployment, site: Site, why: string): Replica {
  const { name, settings, memory, revision } = deployment;
  const beside = deployment.bySite.get(site);
  let instance = settings.ports?.first ?? 1;
  while (beside?.some(({ spec }) => spec.instance === instance)) instance++;
  const { requests, round } = memory;
  const spec = { id: turn.newId(), deployment: name, template: settings.unit, instance, requests, revision, round };
  const replica = newReplica(spec, site, turn.now, why);
  deployment.add(replica);
  turn.effects.replicas.add(replica);
  turn.effects.ordered.add(site);
  return replica;
}

/** Starts what is lacking, and replacements up to the surge. Gives how many found no node. */
function fill(turn: Turn, deployment: Deployment, all: All, roll: Roll, aim: number): number {
  const { memory, settings } = deployment;
  const lacking = aim - roll.current.length - roll.outdated.size;
  const due = Math.min(aim - roll.current.length, lacking + Math.max(1, countOf(settings.surge, aim)));
  if (due <= 0) return 0;
  if (turn.now < memory.crashes.notBefore) {
    roll.waits.push(`starts back off after ${memory.crashes.count} failures in a row; ${memory.crashes.detail}`);
    return 0;
  }
  const causes = [...roll.outdated.values()];
  const replacing = causes.find(({ asked }) => asked) ?? causes[0];
  let [cause, hold] = [memory.cause, undefined as string | undefined];
  const take = (site: Site): boolean => {
    const held = turn.hold(site, cause.asked);
    hold ??= held;
    if (!held) roll.current.push(addReplica(turn, deployment, site, cause.why));
    return !held;
  };
  const placer = new Placer(deployment, all);
  for (let started = 0; started < due; started++) {
    if (started >= lacking || replacing?.asked) cause = replacing ?? cause;
    if (placer.place(take)) continue;
    const left = due - started;
    const what = `${left} ${started >= lacking ? "replacement" : "replica"}${left > 1 ? "s" : ""}`;
    roll.waits.push(hold ? `a start is held: ${hold}` : `no node can take ${what}: ${obstacles(deployment)}`);
    return left;
  }
  return 0;
}

/** Where a replacement can go nowhere but in its forerunner's place, one at a time stops first, if the budget allows. */
function makeRoom(turn: Turn, deployment: Deployment, roll: Roll): void {
  const { memory, sites, keep } = deployment;
  const mayCome = (site: Site): boolean => site.pooled?.state === "asleep" || site.pooled?.state === "booting";
  if (roll.available < deployment.replicas.size || sites.some((site) => mayCome(site) && couldTake(deployment, site)))
    return;
  for (const [replica, cause] of roll.outdated) {
    const { site, spec } = replica;
    const isPlace = site.pool === deployment.settings.pool && deployment.suits(site) && deployment.getsOn(site);
    if (!isPlace || !isOpen(site) || !fits(site, memory.requests, spec.requests) || turn.hold(site, cause.asked))
      continue;
    if (roll.available <= keep)
      return void roll.waits.push(`its budget keeps ${keep} available, so none can stop first`);
    withdraw(turn, replica, cause);
    memory.cause = cause;
    roll.outdated.delete(replica);
    roll.available--;
    return;
  }
}

function unreadyOf(replicas: Iterable<Replica>): string | undefined {
  for (const replica of replicas) {
    const { spec, site, detail, leaving } = replica;
    if (leaving || isAvailable(replica)) continue;
    if (!inSight(site)) return `${site.name} is ${site.stateWord}, so its replicas are neither relied on nor replaced`;
    return `${unitOf(spec)} on ${site.name} is not ready${detail && `: ${detail}`}`;
  }
  return undefined;
}

/** Brings one deployment a step nearer to what is wanted. */
export function reconcile(turn: Turn, deployment: Deployment, all: All): void {
  const { memory, settings, keep } = deployment;
  forgiveCrashes(turn, deployment);
  const roll = callRoll(turn, deployment);
  const aim = Math.max(memory.wanted, Math.min(keep, roll.current.length + roll.outdated.size));
  if (aim > memory.wanted) roll.waits.push(`its budget keeps ${keep} available, though ${memory.wanted} would do`);
  retire(turn, deployment, all, roll, aim);
  const unplaced = fill(turn, deployment, all, roll, aim);
  if (unplaced > 0 && roll.available === aim) makeRoom(turn, deployment, roll);
  for (const replica of roll.stuck) {
    const detail = replica.detail && ` (${replica.detail})`;
    giveUp(turn, deployment, replica, `was not ready within ${formatDuration(settings.ready.within)}${detail}`);
  }
  relist(turn, deployment);
  const waits = new Set([...roll.waits, unreadyOf(deployment.replicas), seeOff(turn, deployment)]);
  const { available, outdated } = roll;
  const replaced = Math.max(0, outdated.size - Math.max(0, aim - roll.current.length - unplaced));
  deployment.tally = {
    available,
    outdated: outdated.size,
    replaced,
    unplaced,
    waits: [...waits].filter((wait) => wait !== undefined),
  };
}
