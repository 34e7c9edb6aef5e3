import * as z from "zod";
import type { Level } from "../../../shared/alert.ts";
import { probeFacts } from "../../../shared/facts/catalogue.ts";
import type { FactValue } from "../../../shared/facts/fact.ts";
import { NODE_STATES, type Labels, type NodeState } from "../../../shared/node.ts";
import type { ActionJson } from "../../actions/record.ts";
import type { AlertJson } from "../../alerts/alert-json.ts";
import type { EventJson } from "../../fleet/event-json.ts";
import type { NodeDetailJson, NodeJson } from "../../fleet/node-json.ts";

export const FIXED_SORTS = ["attention", "name", "domain", "role"];

const words = z.string().max(256);
const fact = words.refine((name) => probeFacts.has(name), {
  error: ({ input }) => `no fact is named ${String(input)}`,
});
const limit = z.int().min(1).max(1000).default(100);

/** All that a viewer wants now. Each message replaces the one before it; a topic that stays the same is not resent. */
export const subscription = z.strictObject({
  fleet: z
    .strictObject({
      search: words.default(""),
      state: z.enum(NODE_STATES).optional(),
      sort: words
        .refine((name) => FIXED_SORTS.includes(name) || probeFacts.get(name)?.type === "number", "is not sortable")
        .default("attention"),
      descending: z.boolean().default(false),
      facts: z.array(fact).max(16).default([]),
      offset: z.int().min(0).default(0),
      limit,
    })
    .optional(),
  node: z.strictObject({ name: words, facts: z.array(fact).max(64).default([]) }).optional(),
  alerts: z.strictObject({ node: words.optional(), limit }).optional(),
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
  /** Of a fact with several instances, the highest. A stale fact is left out. */
  facts: Record<string, Reading>;
}

export interface Summary {
  /** The collector's clock, in Unix ms. */
  time: number;
  nodes: Partial<Record<NodeState, number>>;
  alerts: number;
  proposals: number;
}

export interface ListRows {
  fleet: FleetRow;
  alerts: AlertJson;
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
  | { topic: "node"; name: string; node: NodeDetailJson | null }
  | ({ topic: "readings" } & Readings);
