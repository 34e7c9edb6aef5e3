import type { ActionJson } from "../../actions/record.ts";
import type { TimelineEntry } from "../../api/live/view-routes.ts";
import { toneOf, type Tone } from "../parts/badge.tsx";

export function deedOf({ action, target }: ActionJson): string {
  return target ? `${action} ${target}` : action;
}

export function reasonOf({ reason, why }: ActionJson): string {
  return why && !reason.includes(why) ? `${reason} (${why})` : reason;
}

export function sentenceOf({ action, message }: TimelineEntry): string {
  return action ? `${deedOf(action)} on ${action.node} by ${action.by}: ${reasonOf(action)}` : message;
}

export function labelOf({ kind, detail, action }: TimelineEntry): { word: string; tone: Tone } {
  if (action) return { word: action.outcome, tone: toneOf(action.outcome) };
  if (kind === "election") return { word: kind, tone: "busy" };
  const { state, level = "" } = (detail ?? {}) as { state?: string; level?: string };
  if (!state || (kind !== "alert" && kind !== "state")) return { word: kind, tone: "quiet" };
  return { word: state, tone: state === "resolved" ? "good" : toneOf(state === "firing" ? level : state) };
}
