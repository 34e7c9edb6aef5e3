import { type AnyAction, describeAction, isCordonAction, isEmergency, isPowerAction } from "../../shared/action.ts";
import type { Budgets } from "./budgets.ts";
import type { GateConfig } from "./config.ts";
import type { Cordons } from "./cordons.ts";
import { takesPlace, type Flights } from "./flights.ts";
import type { Job } from "./job.ts";
import { kindOf, servicesIn } from "./kinds/list.ts";
import { fromState } from "./kinds/switched.ts";
import type { Silences } from "./silences.ts";
import type { Stagger } from "./stagger.ts";
import type { StormBrake } from "./storm.ts";
import { termsOf } from "./switchboard.ts";
import type { TryBook } from "./try-book.ts";
import type { Note, Turn } from "./turn.ts";
import { isStarting, type GateNode, type World } from "./world.ts";

export interface Pause {
  by: string;
  reason: string;
  /** Unix ms by the wall clock. Without `until` it lasts until someone resumes. */
  since: number;
  until?: number;
}

/** What decisions rest on. */
export interface Ground {
  readonly config: GateConfig;
  readonly world: World;
  readonly silences: Silences;
  readonly storm: StormBrake;
  readonly budgets: Budgets;
  readonly cordons: Cordons;
  readonly tries: TryBook;
  readonly flights: Flights;
  readonly stagger: Stagger;
  pause: Pause | undefined;
  /** A key that no command has had. */
  newKey(): string;
}

/** A try that is asking to pass. */
export interface Ask {
  ground: Ground;
  turn: Turn;
  job: Job;
  node: GateNode;
  actions: readonly AnyAction[];
}

/** A check's objection: `refused` until something is changed, or `pending` for what passes by itself. */
export type Check = (ask: Ask) => Note | undefined;

export const refuse = (code: string, reason: string): Note => ({ outcome: "refused", code, reason });
export const wait = (code: string, reason: string): Note => ({ outcome: "pending", code, reason });

export function firstObjection(checks: readonly Check[], ask: Ask): Note | undefined {
  for (const check of checks) {
    const objection = check(ask);
    if (objection) return objection;
  }
  return undefined;
}

export const untouchable: Check = ({ node }) => {
  if (!node.approved) return refuse("unapproved", "the node is not approved; see `wakeherd node approve`");
  return node.protected ? refuse("protected", "the collector's config protects the node") : undefined;
};

export const impossible: Check = ({ node, actions }) => {
  for (const action of actions) {
    const kind = kindOf(action);
    if (kind.power && !kind.restores && node.hostsCollector)
      return refuse("collector-host", "the collector runs on this machine");
    const unoffered = kind.unoffered(action, node);
    if (unoffered) return refuse("not-offered", unoffered);
  }
  return undefined;
};

export const paused = ({ ground: { pause }, job }: Pick<Ask, "ground" | "job">): Note | undefined =>
  pause && !job.person?.force
    ? refuse("paused", `${pause.by} has paused all actions${pause.reason && `: ${pause.reason}`}`)
    : undefined;

export const silenced: Check = ({ ground, turn, job, node }) => {
  const cover = job.person ? undefined : ground.silences.covering(turn.wall, job.cause?.rule, node);
  return cover && refuse(cover.code, cover.reason);
};

/** A scheduled wake answers the calendar and not the trouble, so a class gets its machines in a storm too. */
export const storm: Check = ({ ground, job, node, actions }) => {
  const passes =
    job.person || actions.some((action) => isEmergency(action) || (job.schedule && action.type === "wake"));
  const brake = passes ? undefined : ground.storm.on(node.domain);
  if (!brake) return undefined;
  return brake.phase === "doubt"
    ? wait("doubt", brake.reason)
    : refuse("storm", `the storm brake holds: ${brake.reason}`);
};

/** A person hears at once that a node is out of reach, but a request that already waits outlasts a collector restart. */
export const notUp: Check = ({ job, node: { state }, actions }) => {
  const first = actions.find((action) => !isCordonAction(action));
  // Workload managers can be told of a node in any state.
  if (!first && actions.length > 0) return undefined;
  if (first && isPowerAction(first)) {
    const verdict = fromState(first, state, job);
    return verdict === "go" ? undefined : (verdict === "wait" ? wait : refuse)("wrong-state", `the node is ${state}`);
  }
  if (state === "up") return undefined;
  const passing =
    state === "suspect" || (state === "unknown" && Boolean(job.entry?.code || job.flight?.phase === "managers"));
  return (passing ? wait : refuse)("not-up", `the node is ${state}`);
};

export const unswitchable: Check = ({ ground, job, node, actions }) => {
  for (const action of actions.filter(isPowerAction)) {
    const objection = ground.world.power().objection(node.id, action, termsOf(job));
    if (objection) return objection;
  }
  return undefined;
};

export const staggered: Check = ({ ground, turn, node, actions }) =>
  ground.stagger.holds(node, actions, turn.now)
    ? wait("stagger", "waits for its turn, so that its domain's machines do not start at once")
    : undefined;

export const busyWith = (other: AnyAction): Note => wait("busy", `"${describeAction(other)}" is in flight on the node`);

export const busy: Check = ({ ground, node, actions }) => {
  const other = ground.flights.inTheWayOf(node.id, actions);
  return other && busyWith(other);
};

export const starting: Check = ({ ground, job, node, actions }) => {
  const services = job.person ? [] : servicesIn(actions);
  const service = services.find((name) => isStarting(ground.world.service(node.id, name)));
  return service === undefined ? undefined : wait("starting", `${service} is still starting`);
};

export const crowded: Check = ({ ground: { flights, config }, actions }) =>
  flights.placesAgainst(actions) >= config.concurrency && takesPlace(actions)
    ? wait("queued", `${config.concurrency} actions are in flight already`)
    : undefined;

export const overBudget: Check = ({ ground, job, node, actions }) => {
  const objection =
    job.person?.force || actions.some(isEmergency) ? undefined : ground.budgets.objection(node, actions);
  return objection === undefined ? undefined : wait("budget", objection);
};

export const dryRun: Check = ({ ground, actions }) =>
  ground.config.dryRun
    ? refuse("dry-run", `would ${actions.map(describeAction).join(", then ")}, but the gate's config says dryRun`)
    : undefined;

export const unjournalled: Check = ({ ground }) => {
  const fault = ground.world.journalFault();
  return fault === undefined ? undefined : wait("journal", `the journal cannot be written: ${fault}`);
};
