import type { ActionJson } from "../../actions/record.ts";
import type { TimelineEntry } from "../../api/live/view-routes.ts";
import { toneOf, type Tone } from "../parts/badge.tsx";

export function deedOf({ action, target }: ActionJson): string {
  return target ? `${action} ${target}` : action;
}

/** The gate's reason, less what the entry's outcome and node already say. */
export function reasonOf({ reason, node }: ActionJson): string {
  const rest = reason.replace(/^waits for approval: /, "");
  return rest.startsWith(`${node}: `) ? rest.slice(node.length + 2) : rest;
}

/** In one line there is room for why it was asked for, or for why it did not work. */
export function sentenceOf({ action, message }: TimelineEntry): string {
  if (!action) return message;
  const { outcome, node, why, by } = action;
  const cause = outcome === "succeeded" || outcome === "pending" ? (why ?? `asked by ${by}`) : reasonOf(action);
  return `${deedOf(action)} on ${node}: ${cause}`;
}

export function labelOf({ kind, detail, action }: TimelineEntry): { word: string; tone: Tone } {
  if (action) return { word: action.outcome, tone: toneOf(action.outcome) };
  if (kind === "election") return { word: kind, tone: "busy" };
  const { state, level = "" } = (detail ?? {}) as { state?: string; level?: string };
  if (!state || (kind !== "alert" && kind !== "state")) return { word: kind, tone: "quiet" };
  return { word: state, tone: state === "resolved" ? "good" : toneOf(state === "firing" ? level : state) };
}
