import type { JSX } from "preact";

export type Tone = "good" | "warn" | "bad" | "busy" | "quiet";

/** Every status word of nodes, alerts, actions, services and probes that is not drawn as quiet. */
const words: Record<Exclude<Tone, "quiet">, string[]> = {
  good: ["up", "succeeded", "running", "ok", "passing", "live"],
  warn: ["suspect", "unknown", "warn", "failure", "stale", "missing"],
  bad: ["down", "silent", "alarm", "advise", "act", "failed", "exited", "error", "failing", "disconnected"],
  busy: ["waking", "stopping", "starting", "restarting", "pending", "proposed", "connecting"],
};

export function toneOf(word: string): Tone {
  return (Object.keys(words) as (keyof typeof words)[]).find((tone) => words[tone].includes(word)) ?? "quiet";
}

/** A status as a word, a shape and a colour, so that none of them has to carry it alone. */
export function Badge({ word, tone = toneOf(word) }: { word: string; tone?: Tone }): JSX.Element {
  return <span class={`badge ${tone}`}>{word}</span>;
}
