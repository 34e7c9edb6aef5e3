import type { Alert } from "../alert.ts";
import type { Labels, NodeId, Offer } from "../node.ts";
import type { Hold } from "./hold.ts";
import type { Topic } from "./message.ts";
import type { Input, Rule } from "./rule.ts";
import type { Reading } from "./verdict.ts";
import type { LoadedRule } from "./wiring.ts";

export interface OpenAlert {
  loaded: LoadedRule;
  readonly instance: string;
  hold: Hold;
  alert: Alert;
  /** Its rule's conditions were changed, and have not held since. If it ends now, that shows nothing about its cause. */
  edited: boolean;
  /** When its message was last brought up to date, and whether the next verdict is to do so. */
  wordedAt: number;
  rewords?: boolean;
  /** Since when it has been unknown, and since when only for want of things that are no longer there. */
  unknownAt?: number;
  goneAt?: number;
}

export interface About extends Topic {
  /** The fields of an alert that say whom it is about. */
  address: { node?: NodeId; domain?: string; instance?: Labels };
  offer?: Offer;
}

/** What rules are judged for: a node, or a group of nodes. */
export interface Subject {
  readonly id: string;
  /** By the slot of their naming. */
  readonly open: Map<string, OpenAlert>;
  /** When the first of its pending alerts will have held long enough. */
  dueAt: number;
  /** How many of its observations wait for a verdict. */
  waiting: number;
  about(): About;
  read(input: Input, instance: string, now: number): Reading;
  /** The time up to which a rule's readings are vouched for. */
  confirmedAt(rule: Rule, now: number): number;
}
