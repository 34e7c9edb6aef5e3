import type { NodeId } from "../../../shared/node.ts";
import type { FleetEvent } from "../../events.ts";
import type { Group, ListChange, ListRows, LiveMessage } from "./protocol.ts";

/** What has happened since the feeds were last updated. */
export interface Changes {
  /** Set once a second, for what time alone changes, and at a feed's first update. */
  tick: boolean;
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
    touched: new Set(),
    nodes: false,
    alerts: false,
    actedOn: new Set(),
    events: [],
  };
}

/** A node that has sent nothing for this long is read again at each tick, since its readings go stale. */
export const QUIET_MS = 1500;

/** Takes a message, or its JSON. */
export type Send = (message: LiveMessage | string) => void;

/** One topic of one viewer. */
export interface Feed {
  update(changes: Changes): void;
  /** Sends what it has asked to send between two updates. */
  catchUp?(): void;
  stop?(): void;
}

/** The part of a list that a viewer is to have. Pass the same `items` while they stand. */
interface Stretch<Item> {
  total: number;
  offset?: number;
  items: readonly Item[];
  groups?: Group[];
}

/** Remembers what a viewer has of a list, and sends only the difference. */
export class ListWindow<Name extends keyof ListRows> {
  readonly #topic: Name;
  readonly #send: Send;
  #total: number | undefined;
  #groups: Group[] | undefined;
  #items: readonly unknown[] | undefined;
  #keys: string[] = [];
  /** What the viewer has of each row. */
  #rows = new Map<string, string>();

  constructor(topic: Name, send: Send) {
    this.#topic = topic;
    this.#send = send;
  }

  /** Unless rows `mayDiffer`, one that the viewer has is not built again. */
  show<Item>(
    stretch: Stretch<Item>,
    keyOf: (item: Item) => string,
    rowOf: (item: Item) => ListRows[Name],
    mayDiffer = true,
  ): void {
    const before = this.#rows;
    const members: string[] = [];
    this.#rows = new Map();
    for (const item of stretch.items) {
      const key = keyOf(item);
      const had = before.get(key);
      const text = had && !mayDiffer ? had : textOf(rowOf(item));
      this.#rows.set(key, text);
      if (text !== had) members.push(`${JSON.stringify(key)}:${text}`);
    }
    this.tell(stretch, keyOf, members);
  }

  /** For a caller who knows which rows are new or differ. `members` are those, each as `"key":{…}`. */
  tell<Item>(
    { total, offset = 0, items, groups }: Stretch<Item>,
    keyOf: (item: Item) => string,
    members: string[],
  ): void {
    const change: Omit<ListChange<Name>, "rows"> = { topic: this.#topic, total, offset };
    const keys = this.#keys;
    const hasMoved = items !== this.#items && items.some((item, at) => keyOf(item) !== keys[at]);
    this.#items = items;
    if (total !== this.#total || items.length !== keys.length || hasMoved) {
      if (this.#total === undefined) change.first = true;
      this.#total = total;
      this.#keys = change.keys = items.map(keyOf);
    }
    if (groups && groups !== this.#groups && textOf(groups) !== textOf(this.#groups ?? {})) change.groups = groups;
    this.#groups = groups;
    if (members.length === 0 && !change.keys && !change.groups) return;
    this.#send(`${JSON.stringify(change).slice(0, -1)},"rows":{${members.join(",")}}}`);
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
