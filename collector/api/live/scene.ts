import { LEVELS, type Alert } from "../../../shared/alert.ts";
import type { NodeId } from "../../../shared/node.ts";
import type { ActionJson } from "../../actions/record.ts";
import type { Core } from "../../core.ts";
import { causesOf, type Cause } from "./causes.ts";
import type { Summary } from "./protocol.ts";

const MOST_OPEN_ACTIONS = 100_000;

/** What the gate and people have done. */
export interface ActionSource {
  on(event: "change", listener: (action: ActionJson) => void): unknown;
  /** The latest entries of the action log, oldest first. */
  recent(limit: number, filter?: { open?: boolean; nodes?: string[]; ids?: string[] }): ActionJson[];
  holds?(): { pause: unknown };
  silenced?(alert: Alert): boolean;
  ackOf?(alert: Alert): { by: string; comment: string } | undefined;
}

/** An alert that a person should see: it has fired, at a level that does more than record. */
export function callsForAttention(alert: Alert): boolean {
  return alert.firedAt !== undefined && alert.level !== "monitor";
}

function byUrgency(a: Alert, b: Alert): number {
  return (
    Number(callsForAttention(b)) - Number(callsForAttention(a)) ||
    LEVELS.indexOf(b.level) - LEVELS.indexOf(a.level) ||
    b.since - a.since
  );
}

/** The alerts and actions, worked out once for all viewers. It exists only while somebody watches. */
export class Scene {
  readonly core: Core;
  /** The most urgent first. */
  alerts: Alert[] = [];
  /** Those that call for attention, in the same order. */
  alertsByNode = new Map<NodeId | undefined, Alert[]>();
  /** By id, the oldest first. */
  readonly proposals = new Map<string, ActionJson>();
  readonly actions: ActionSource;
  eventMark = 0;
  #causes: Cause[] | undefined;
  #states: Summary["nodes"] | undefined;
  #shared: Map<string, unknown> | undefined;

  constructor(core: Core, actions: ActionSource) {
    this.core = core;
    this.actions = actions;
    for (const action of actions.recent(MOST_OPEN_ACTIONS, { open: true })) this.noteAction(action);
    this.sortAlerts();
  }

  noteAction(action: ActionJson): void {
    if (action.outcome === "proposed") this.proposals.set(action.id, action);
    else this.proposals.delete(action.id);
  }

  /** The end of the action log, newest first. */
  actionLog(limit: number, node: string | undefined): ActionJson[] {
    const nodes = node ? [node] : undefined;
    return this.once(`log ${limit} ${node ?? ""}`, () => this.actions.recent(limit, { nodes }).toReversed());
  }

  get causes(): Cause[] {
    return (this.#causes ??= causesOf(this.alerts, this.core));
  }

  /** Lets the viewers of one round of updates share a result. */
  once<Result>(key: string, make: () => Result): Result {
    if (!this.#shared) return make();
    let result = this.#shared.get(key) as Result | undefined;
    if (result === undefined) this.#shared.set(key, (result = make()));
    return result;
  }

  round(updateViewers: () => void): void {
    this.#shared = new Map();
    updateViewers();
    this.#shared = undefined;
  }

  sortAlerts(): void {
    this.alerts = [...this.core.alerts.all()].sort(byUrgency);
    this.#causes = undefined;
    this.alertsByNode = new Map();
    for (const alert of this.alerts.filter(callsForAttention)) {
      const others = this.alertsByNode.get(alert.node);
      if (others) others.push(alert);
      else this.alertsByNode.set(alert.node, [alert]);
    }
  }

  /** Call it when a node has changed. */
  outdateStates(): void {
    this.#states = undefined;
  }

  summary(): Summary {
    const nodes = (this.#states ??= this.#countStates());
    let alerts = 0;
    for (const { length } of this.alertsByNode.values()) alerts += length;
    const paused = this.actions.holds?.().pause !== undefined;
    return { time: Date.now(), nodes, alerts, proposals: this.proposals.size, paused, eventMark: this.eventMark };
  }

  #countStates(): Summary["nodes"] {
    const nodes: Summary["nodes"] = {};
    for (const { state } of this.core.fleet.all()) nodes[state] = (nodes[state] ?? 0) + 1;
    return nodes;
  }
}
