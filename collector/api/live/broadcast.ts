import type { Alert } from "../../../shared/alert.ts";
import type { NodeId } from "../../../shared/node.ts";
import type { Sample } from "../../../shared/series.ts";
import type { ActionJson } from "../../actions/record.ts";
import type { Core } from "../../core.ts";
import type { FleetEvent } from "../../events.ts";
import type { FleetNode } from "../../fleet/fleet.ts";
import { causesFeed } from "./causes-feed.ts";
import { noChanges, type Changes, type Feed, type Send } from "./feed.ts";
import { FleetOrder } from "./fleet-order.ts";
import { FleetTables } from "./fleet-tables.ts";
import { HeatMaps } from "./heat-maps.ts";
import { actionsFeed, alertsFeed, eventsFeed } from "./list-feeds.ts";
import { nodeFeed, type Followers } from "./node-feed.ts";
import { Overviews } from "./overview-feed.ts";
import type { Topic, Wish } from "./protocol.ts";
import { Scene, type ActionSource } from "./scene.ts";

const TICK_MS = 1000;
/** In a storm, updates of the alerts are spaced out, so that they take at most about a tenth of the collector's time. */
const REST_PER_WORK = 9;

/** Follows the collector on behalf of all viewers. There is none while nobody watches, so that costs nothing. */
export class Broadcast {
  readonly #scene: Scene;
  readonly #order: FleetOrder;
  readonly #tables: FleetTables;
  readonly #maps: HeatMaps;
  readonly #overviews: Overviews;
  readonly #followers: Followers = new Map();
  readonly #onUpdate: (changes: Changes, summary: string | undefined) => void;
  readonly #ticker: NodeJS.Timeout;
  #changes = noChanges();
  #timer: NodeJS.Timeout | undefined;
  /** The nodes whose alerts have changed since those were last sorted. */
  readonly #alerted = new Set<NodeId | undefined>();
  #alertsWait = false;
  #restUntil = 0;
  viewers = 0;

  readonly #feeds: { [Name in Topic]: (wish: Wish<Name>, send: Send, wake: () => void) => Feed } = {
    fleet: (wish, send, wake) => this.#tables.feed(wish, send, wake),
    map: (wish, send) => this.#maps.feed(wish, send),
    overview: (_, send) => this.#overviews.feed(send),
    causes: (wish, send) => causesFeed(wish, this.#scene, send),
    node: (wish, send) => nodeFeed(wish, this.#scene.core.fleet, this.#followers, send),
    alerts: (wish, send) => alertsFeed(wish, this.#scene, send),
    proposals: (wish, send) => actionsFeed("proposals", wish, this.#scene, send),
    actions: (wish, send) => actionsFeed("actions", wish, this.#scene, send),
    events: (wish, send) => eventsFeed(wish, this.#scene, send),
  };

  constructor(core: Core, actions: ActionSource, onUpdate: (changes: Changes, summary: string | undefined) => void) {
    this.#scene = new Scene(core, actions);
    this.#order = new FleetOrder(this.#scene);
    this.#tables = new FleetTables(this.#scene, this.#order);
    this.#maps = new HeatMaps(this.#scene, this.#order);
    this.#overviews = new Overviews(this.#scene);
    this.#onUpdate = onUpdate;
    this.#listen("on");
    this.#ticker = setInterval(() => (this.#pending().tick = true), TICK_MS);
  }

  /** Changes are gathered, so that a burst costs one message. Each costs a write, so a crowd gets fewer. */
  get gatherMs(): number {
    return Math.min(100, 16 + this.viewers / 2);
  }

  feed<Name extends Topic>(topic: Name, wish: Wish<Name>, send: Send, wake: () => void): Feed {
    return this.#feeds[topic](wish, send, wake);
  }

  /** The message, as JSON. */
  summary(): string {
    return JSON.stringify({ topic: "summary", ...this.#scene.summary() });
  }

  noteAction(action: ActionJson): void {
    this.#scene.noteAction(action);
    this.#pending().actedOn.add(action.node);
  }

  stop(): void {
    this.#listen("off");
    clearInterval(this.#ticker);
    clearTimeout(this.#timer);
  }

  #listen(how: "on" | "off"): void {
    const { fleet, alerts, events } = this.#scene.core;
    fleet.isWatched = how === "on";
    fleet[how]("samples", this.#onSamples);
    for (const event of ["change", "state", "remove"] as const) fleet[how](event, this.#onNode);
    for (const event of ["change", "end"] as const) alerts[how](event, this.#onAlert);
    events[how]("event", this.#onEvent);
  }

  readonly #onSamples = (node: FleetNode, samples: readonly Sample[], time: number): void => {
    const now = performance.now();
    this.#tables.sampled(node, now);
    this.#maps.sampled(node, now);
    this.#pending();
    const listeners = this.#followers.get(node.name);
    if (listeners) for (const listener of listeners) listener(samples, time);
  };
  readonly #onNode = (node: FleetNode): void => {
    this.#scene.outdateStates();
    this.#pending().nodes = true;
    this.#changes.touched.add(node.id);
  };
  readonly #onAlert = (alert?: Alert): void => {
    this.#pending().alerts = true;
    this.#alerted.add(alert?.node);
  };
  readonly #onEvent = (event: FleetEvent): void => {
    this.#scene.eventMark = event.id;
    this.#pending().events.push(event);
    // An acknowledgement or a silence changes how an alert is shown.
    if (event.kind === "ack" || event.kind === "gate") this.#onAlert();
  };

  #pending(): Changes {
    this.#timer ??= setTimeout(() => this.#update(), this.gatherMs);
    return this.#changes;
  }

  #update(): void {
    const started = performance.now();
    const changes = this.#changes;
    this.#changes = noChanges();
    this.#timer = undefined;
    const hasAlerts = changes.alerts || this.#alertsWait;
    changes.alerts = hasAlerts && started >= this.#restUntil;
    this.#alertsWait = hasAlerts && !changes.alerts;
    if (this.#alertsWait) this.#pending();
    if (changes.alerts) {
      this.#scene.sortAlerts();
      for (const node of this.#alerted) changes.touched.add(node);
      this.#alerted.clear();
    }
    if (changes.alerts || changes.nodes) this.#order.outdate(changes.nodes);
    const counted = changes.tick || changes.nodes || changes.alerts || changes.actedOn.size + changes.events.length > 0;
    this.#tables.update(changes, started);
    this.#maps.update(changes);
    this.#overviews.update(changes);
    this.#scene.round(() => this.#onUpdate(changes, counted ? this.summary() : undefined));
    this.#order.forgetBefore(started);
    if (changes.alerts) this.#restUntil = started + Math.min(TICK_MS, (performance.now() - started) * REST_PER_WORK);
  }
}
