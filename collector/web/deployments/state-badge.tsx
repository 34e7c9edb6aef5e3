import type { JSX } from "preact";
import { Badge, type Tone } from "../parts/badge.tsx";

const tones: Record<string, Tone> = {
  steady: "good",
  ready: "good",
  changing: "busy",
  withdrawn: "busy",
  waiting: "warn",
  unready: "warn",
};

/** The state of a deployment or a replica. */
export function StateBadge({ state }: { state: string }): JSX.Element {
  return <Badge word={state} tone={tones[state]} />;
}
