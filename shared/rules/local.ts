// The notes that pass between the collector and an agent about local rules. Times are Unix ms by the collector's clock.
import type { Evidence } from "../alert.ts";
import type { NodeId } from "../node.ts";
import type { TryLimits } from "../tries.ts";
import type { Rule } from "./rule.ts";

export const LOCAL_RULES_TOPIC = "local-rules";
/** An agent keeps no more reports than this, and a collector takes no more than twice as many from it in an hour. */
export const MOST_REPORTS = 500;
export const MOST_REPORTS_A_NOTE = 20;
export const MOST_REPORTED_FACTS = 20;

/** A pause, a silence or one opening of a maintenance window. */
export interface Quiet {
  from: number;
  /** Without it, it lasts until the collector says otherwise. */
  to?: number;
  /** Without it, it holds every rule. */
  rule?: string;
  reason: string;
}

/** All that an agent needs in order to act alone. */
export interface Mandate {
  rules: readonly Rule[];
  limits: TryLimits;
  confirmWithinMs: number;
  /** The services that a disruption budget covers. */
  budgeted: readonly string[];
  quiet: readonly Quiet[];
}

/** A restart that an agent decided on, or held back from. */
export interface Report {
  key: string;
  rule: string;
  service: string;
  time: number;
  outcome: "succeeded" | "failed" | "refused";
  reason: string;
  facts: readonly Evidence[];
}

export type NoteToAgent =
  /** The digest is empty if the node has no local rules. At the start of a session it comes without its mandate. */
  | { node: NodeId; digest: string; mandate?: Mandate }
  /** The keys of reports that the agent may forget. */
  | { taken: string[] };

export type NoteToCollector = { wantsMandate: true } | { reports: Report[] };
