import type { Evidence } from "../../shared/alert.ts";

/** An entry of the action log, as the API lists it. */
export interface ActionJson {
  id: string;
  /** When it was asked for, in ISO 8601. */
  time: string;
  /** `null` if a person asked. */
  rule: string | null;
  /** Who or what asked. */
  by: string;
  node: string;
  /** Such as `restart`. */
  action: string;
  /** The service or named command, if the action has one. */
  target: string | null;
  outcome: "proposed" | "pending" | "succeeded" | "failed" | "refused";
  /** The reason as a fixed word, for scripts. */
  code: string;
  reason: string;
  facts: readonly Evidence[];
}
