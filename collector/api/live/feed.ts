import type { NodeId } from "../../../shared/node.ts";
import type { FleetEvent } from "../../events.ts";
import type { Group, ListChange, ListRows, LiveMessage } from "./protocol.ts";

/** What has happened since the feeds were last updated. */
export interface Changes {
  /** Set once a second, for what time alone changes, and at a feed's first update. */
  tick: boolean;
  /** Nodes with new readings. */
  sampled: Set<NodeId>;
  /** Nodes that have changed, or whose alerts have. */
  touched: Set<NodeId | undefined>;
  /** Whether a node came, went or changed. */
  nodes: boolean;
  alerts: boolean;
  /** The names of nodes with a new or changed action. */
  actedOn: Set<string>;
  events: FleetEvent[];
}

export function noChanges(): Changes {
  return {
    tick: false,
    sampled: new Set(),
    touched: new Set(),
    nodes: false,
    alerts: false,
    actedOn: new Set(),
    events: [],
  };
}

export type Send = (message: LiveMessage) => void;

/** One topic of one viewer. */
export interface Feed {
  update(changes: Changes): void;
  stop?(): void;
}

/** Remembers what a viewer has of a list, and sends only the difference. */
export class ListWindow<Name extends keyof ListRows> {
  readonly #topic: Name;
  readonly #send: Send;
  #total: number | undefined;
  #groups = "";
  #items: readonly unknown[] | undefined;
  #keys: string[] = [];
  /** What the viewer has of each row. */
  #rows = new Map<string, string | undefined>();

  constructor(topic: Name, send: Send) {
    this.#topic = topic;
    this.#send = send;
  }

  /** Pass the same `items` while they stand. `mayDiffer` saves building a row that the viewer has and that cannot have changed. */
  show<Item>(
    { total, offset = 0, items, groups }: { total: number; offset?: number; items: readonly Item[]; groups?: Group[] },
    keyOf: (item: Item) => string,
    rowOf: (item: Item) => ListRows[Name],
    mayDiffer: (item: Item) => boolean = () => true,
  ): void {
    const change: ListChange<Name> = { topic: this.#topic, total, offset, rows: {} };
    const keys = this.#keys;
    const hasMoved = items !== this.#items && items.some((item, at) => keyOf(item) !== keys[at]);
    this.#items = items;
    if (total !== this.#total || items.length !== keys.length || hasMoved) {
      if (this.#total === undefined) change.first = true;
      this.#total = total;
      this.#keys = change.keys = items.map(keyOf);
      this.#rows = new Map(this.#keys.map((key) => [key, this.#rows.get(key)]));
    }
    if (groups && textOf(groups) !== this.#groups) {
      this.#groups = textOf(groups);
      change.groups = groups;
    }
    let isNews = change.keys !== undefined || change.groups !== undefined;
    for (let at = 0; at < items.length; at++) {
      const [item, key] = [items[at]!, this.#keys[at]!];
      if (!mayDiffer(item) && (!change.keys || this.#rows.get(key))) continue;
      const row = rowOf(item);
      const text = textOf(row);
      if (text === this.#rows.get(key)) continue;
      this.#rows.set(key, text);
      change.rows[key] = row;
      isNews = true;
    }
    if (isNews) this.#send(change);
  }
}

/** Emptied after each turn. A WeakMap would keep thousands of rows a second alive until the next full collection. */
const texts = new Map<object, string>();

/** Rows are never changed in place, so one that many viewers share is written once. */
function textOf(row: object): string {
  if (texts.size === 0) queueMicrotask(() => texts.clear());
  let text = texts.get(row);
  if (text === undefined) texts.set(row, (text = JSON.stringify(row)));
  return text;
}

export function encode(message: LiveMessage): string {
  if (!("rows" in message)) return message.topic === "map" ? textOf(message) : JSON.stringify(message);
  const { rows, ...head } = message;
  const pairs = Object.entries(rows).map(([key, row]) => `${JSON.stringify(key)}:${textOf(row)}`);
  return `${JSON.stringify(head).slice(0, -1)},"rows":{${pairs.join(",")}}}`;
}
