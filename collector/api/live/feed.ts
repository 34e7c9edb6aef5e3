import type { NodeId } from "../../../shared/node.ts";
import type { FleetEvent } from "../../events.ts";
import type { ListChange, ListRows, LiveMessage } from "./protocol.ts";

/** What has happened since the feeds were last updated. */
export interface Changes {
  /** Set once a second, for what time alone changes, and at a feed's first update. */
  tick: boolean;
  /** Nodes with new readings. */
  sampled: Set<NodeId>;
  /** Whether a node came, went or changed. */
  nodes: boolean;
  alerts: boolean;
  /** The names of nodes with a new or changed action. */
  actedOn: Set<string>;
  events: FleetEvent[];
}

export function noChanges(): Changes {
  return { tick: false, sampled: new Set(), nodes: false, alerts: false, actedOn: new Set(), events: [] };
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
  #shape = "";
  #sent = new Map<string, string>();

  constructor(topic: Name, send: Send) {
    this.#topic = topic;
    this.#send = send;
  }

  /** `mayDiffer` saves building a row that the viewer has and that cannot have changed. */
  show<Item>(
    { total, offset = 0, items }: { total: number; offset?: number; items: readonly Item[] },
    keyOf: (item: Item) => string,
    rowOf: (item: Item) => ListRows[Name],
    mayDiffer: (item: Item) => boolean = () => true,
  ): void {
    const sent = new Map<string, string>();
    const differing: [string, ListRows[Name]][] = [];
    for (const item of items) {
      const key = keyOf(item);
      let text = this.#sent.get(key);
      if (text === undefined || mayDiffer(item)) {
        const row = rowOf(item);
        text = JSON.stringify(row);
        if (text !== this.#sent.get(key)) differing.push([key, row]);
      }
      sent.set(key, text);
    }
    const keys = [...sent.keys()];
    const shape = [total, offset, ...keys].join("\n");
    const change: ListChange<Name> = { topic: this.#topic, total, offset, rows: Object.fromEntries(differing) };
    if (shape !== this.#shape) change.keys = keys;
    if (!this.#shape) change.first = true;
    this.#sent = sent;
    this.#shape = shape;
    if (change.keys || differing.length > 0) this.#send(change);
  }
}
