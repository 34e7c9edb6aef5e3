import { LEVELS, type Alert } from "../../../shared/alert.ts";
import type { NodeId } from "../../../shared/node.ts";
import type { ActionJson } from "../../actions/record.ts";
import type { Core } from "../../core.ts";
import type { Summary } from "./protocol.ts";

/** As many as a viewer can ask for. Open proposals are kept beyond it. */
export const MOST_ACTIONS = 1000;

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

/** The sorted alerts and actions, worked out once for all viewers. It exists only while somebody watches. */
export class Scene {
  readonly core: Core;
  /** The most urgent first. */
  alerts: Alert[] = [];
  /** Those that call for attention, in the same order. */
  alertsByNode = new Map<NodeId | undefined, Alert[]>();
  /** The newest first, like `proposals`. */
  actions: ActionJson[] = [];
  proposals: ActionJson[] = [];
  readonly #actionsById = new Map<string, ActionJson>();

  constructor(core: Core, recentActions: readonly ActionJson[]) {
    this.core = core;
    for (const action of recentActions) this.noteAction(action);
    this.sortAlerts();
    this.sortActions();
  }

  noteAction(action: ActionJson): void {
    this.#actionsById.set(action.id, action);
  }

  sortAlerts(): void {
    this.alerts = [...this.core.alerts.all()].sort(byUrgency);
    this.alertsByNode = new Map();
    for (const alert of this.alerts.filter(callsForAttention)) {
      const others = this.alertsByNode.get(alert.node);
      if (others) others.push(alert);
      else this.alertsByNode.set(alert.node, [alert]);
    }
  }

  sortActions(): void {
    const all = [...this.#actionsById.values()].map((action) => ({ action, time: Date.parse(action.time) }));
    const sorted = all
      .sort((a, b) => a.time - b.time)
      .map(({ action }) => action)
      .reverse();
    this.proposals = sorted.filter(({ outcome }) => outcome === "proposed");
    this.actions = sorted.filter(({ outcome }) => outcome !== "proposed");
    for (const { id } of this.actions.splice(MOST_ACTIONS)) this.#actionsById.delete(id);
  }

  summary(): Summary {
    const nodes: Summary["nodes"] = {};
    for (const { state } of this.core.fleet.all()) nodes[state] = (nodes[state] ?? 0) + 1;
    let alerts = 0;
    for (const { length } of this.alertsByNode.values()) alerts += length;
    return { time: Date.now(), nodes, alerts, proposals: this.proposals.length };
  }
}
