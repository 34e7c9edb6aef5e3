import * as z from "zod";
import type { Level } from "../../../shared/alert.ts";
import { probeFacts } from "../../../shared/facts/catalogue.ts";
import type { FactValue } from "../../../shared/facts/fact.ts";
import { NODE_STATES, type Labels, type NodeState } from "../../../shared/node.ts";
import type { ActionJson } from "../../actions/record.ts";
import type { AlertJson } from "../../alerts/alert-json.ts";
import type { EventJson } from "../../fleet/event-json.ts";
import type { NodeDetailJson, NodeJson } from "../../fleet/node-json.ts";
import { factIn } from "./fact-reader.ts";

export const FIXED_SORTS = ["attention", "name", "domain", "role"];

const words = z.string().max(256);
const fact = words.refine((name) => probeFacts.has(name), {
  error: ({ input }) => `no fact is named ${String(input)}`,
});
const factSpec = words.refine(factIn, { error: ({ input }) => `no fact is named ${String(input)}` });
const limit = z.int().min(1).max(1000).default(100);

/** Which nodes. */
export const nodeFilter = {
  search: words.default(""),
  state: z.enum(NODE_STATES).optional(),
  attention: z.boolean().default(false),
};
const group = words.regex(/^(?:domain|role|state|label:.+)$/, "is domain, role, state or label:NAME").optional();

/** All that a viewer wants now. Each message replaces the one before it; a topic that stays the same is not resent. */
export const subscription = z.strictObject({
  fleet: z
    .strictObject({
      ...nodeFilter,
      group,
      sort: words.refine((name) => FIXED_SORTS.includes(name) || factIn(name), "is not sortable").default("attention"),
      descending: z.boolean().default(false),
      facts: z.array(factSpec).max(16).default([]),
      offset: z.int().min(0).default(0),
      limit,
    })
    .optional(),
  map: z.strictObject({ ...nodeFilter, group, fact: factSpec }).optional(),
  overview: z.strictObject({}).optional(),
  node: z.strictObject({ name: words, facts: z.array(fact).max(128).default([]) }).optional(),
  alerts: z.strictObject({ node: words.optional(), limit }).optional(),
  causes: z
    .strictObject({
      node: words.optional(),
      rule: words.optional(),
      search: words.default(""),
      each: z.int().min(1).max(500).default(5),
      limit,
    })
    .refine(({ each, limit }) => each * limit <= 1000, "each times limit is at most 1000")
    .optional(),
  proposals: z.strictObject({ node: words.optional(), limit }).optional(),
  actions: z.strictObject({ node: words.optional(), limit }).optional(),
  events: z.strictObject({ node: words.optional(), kind: words.optional(), limit }).optional(),
});

export type Subscription = z.input<typeof subscription>;
export type Topic = keyof Subscription;
export type Wish<Name extends Topic> = NonNullable<z.output<typeof subscription>[Name]>;

export interface Reading {
  params: Labels;
  /** `null` is a missing reading. */
  value: FactValue | null;
}

export interface FleetRow extends Pick<NodeJson, "id" | "name" | "domain" | "role" | "state" | "stateSince"> {
  /** Why it is in its state or, if it is up, what else is wrong with it. */
  note: string;
  /** How many of its alerts have fired, and the highest level among them. */
  alerts: number;
  level: Level | null;
  /** Of a fact with several instances, the worst. A stale fact is left out. */
  facts: Record<string, Reading>;
}

export interface Summary {
  /** The collector's clock, in Unix ms. */
  time: number;
  nodes: Partial<Record<NodeState, number>>;
  alerts: number;
  proposals: number;
  paused: boolean;
  /** Changes whenever an event is recorded. */
  eventMark: number;
}

/** Nodes that follow each other in a list. `name` is `null` for those that lack the label. */
export interface Group {
  name: string | null;
  size: number;
  up: number;
  attention: number;
}

/** A node's state or, if it is up, what else calls for attention. */
export type Mark = NodeState | "alarm" | "warn";

/** A change to the heat map, whose cells are numbered as in `names`. With `names`, all are `up` and empty again. */
export interface MapChange {
  topic: "map";
  fact: string;
  names?: string[];
  groups?: Group[];
  values: [cell: number, magnitude: number | null][];
  marks: [cell: number, mark: Mark][];
}

export interface Overview {
  attention: number;
  /** The names of the labels that the most nodes have. */
  labels: string[];
  /** By fact, of the nodes with a fresh reading: the mean, and how many fall in each twentieth of 100%. */
  usage: Record<string, { mean: number | null; bins: number[] }>;
}

export interface AlertRow extends AlertJson {
  ack: { by: string; comment: string } | null;
  silenced: boolean;
  /** The alerts that this one explains: how many, and the first few. */
  explains: { count: number; first: Pick<AlertJson, "key" | "rule" | "node" | "message">[] };
}

/** One rule's alerts that no other alert explains. */
export interface CauseRow {
  rule: string;
  count: number;
  /** How many of them have fired and are not acknowledged. */
  unacknowledged: number;
  /** The first `each` of them, the most urgent first. */
  alerts: AlertRow[];
}

export interface ListRows {
  fleet: FleetRow;
  alerts: AlertJson;
  causes: CauseRow;
  proposals: ActionJson;
  actions: ActionJson;
  events: EventJson;
}

/** A change to the window on a list. `keys` is its new order, if that changed; `rows` are those that are new or differ. */
export interface ListChange<Name extends keyof ListRows = keyof ListRows> {
  topic: Name;
  /** Marks the answer to a new subscription, which holds every row. */
  first?: true;
  total: number;
  offset: number;
  keys?: string[];
  /** Of a grouped fleet, when they change. */
  groups?: Group[];
  rows: Record<string, ListRows[Name]>;
}

export interface Readings {
  node: string;
  /** Unix ms. */
  time: number;
  periodMs: number;
  /** After this long without newer ones, they are stale. */
  freshForMs: number;
  facts: Record<string, Reading[]>;
}

export type LiveMessage =
  | ({ topic: "summary" } & Summary)
  | ListChange
  | MapChange
  | ({ topic: "overview" } & Overview)
  | { topic: "node"; name: string; node: NodeDetailJson | null }
  | ({ topic: "readings" } & Readings);
