import type { Alert } from "../../shared/alert.ts";
import type { Labels } from "../../shared/node.ts";
import type { FleetNode } from "../fleet/fleet.ts";

const LONGEST_MESSAGE = 1000;
const MOST_EVIDENCE = 32;

/** A fired alert with what is known of its node, so that it can be told after the node is renamed or removed. */
export interface Item extends Alert {
  readonly firedAt: number;
  readonly nodeName?: string;
  readonly labels: Labels;
  /** For the alarm that repair has given up: the rule whose alert it could not mend. */
  readonly failedRule?: string;
}

export interface Entry {
  /** `brief`: it fired and resolved before it could be sent. */
  status: "firing" | "reminder" | "brief" | "resolved" | "withdrawn";
  item: Item;
  /** Unix ms. */
  endedAt?: number;
  /** It comes and goes, and nothing more is sent until it has settled. */
  flapping?: boolean;
  /** The alerts that it explains, which get no notice of their own: how many, and the first few. */
  covers?: { count: number; first: Item[] };
}

/** One message to one receiver. */
export interface Notice {
  /** The same on every try, so that a receiver can drop a repeat. */
  id: string;
  /** Unix ms. */
  time: number;
  /** In the order in which a receiver that keeps state must apply them. */
  entries: Entry[];
  /** An operator asked for it, and no ending will follow. */
  test?: boolean;
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** An alarm about an `unmended` alert takes on its subject, so that it is routed and covered like that alert. */
export function itemOf(alert: Alert, firedAt: number, node: FleetNode | undefined, unmended?: Alert): Item {
  const { instance, evidence } = unmended ?? alert;
  // Written out, since a spread with added keys gives each item a shape of its own, which makes every pass slow.
  return {
    key: alert.key,
    rule: alert.rule,
    node: alert.node,
    instance,
    failedRule: unmended?.rule,
    level: alert.level,
    state: alert.state,
    since: alert.since,
    plan: alert.plan,
    firedAt,
    message: clip(alert.message, LONGEST_MESSAGE),
    evidence: evidence.slice(0, MOST_EVIDENCE),
    nodeName: node?.name ?? (alert.node === undefined ? undefined : `#${alert.node}`),
    domain: alert.domain ?? node?.domain,
    labels: node?.labels ?? {},
  };
}

export function isOpen({ status }: Entry): boolean {
  return status === "firing" || status === "reminder";
}
