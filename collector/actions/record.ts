import type { Evidence } from "../../shared/alert.ts";

/** An entry of the action log, as the API lists it. */
export interface ActionJson {
  id: string;
  /** When it was asked for, in ISO 8601. */
  time: string;
  /** When its outcome or reason last changed. */
  updated?: string;
  /** `null` if a person or a schedule asked. */
  rule: string | null;
  /** Who or what asked. */
  by: string;
  /** What a schedule wanted it for. */
  why?: string;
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
  /** The end of what a named command printed. */
  output?: string;
}

/** Whether its outcome is still to come. */
export function isOpen({ outcome }: ActionJson): boolean {
  return outcome === "proposed" || outcome === "pending";
}
