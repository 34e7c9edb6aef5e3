import { median } from "./statistics.ts";

/** A bound on our figure divided by the peer's, or on our figure itself in a row that has no peer. */
export type Target = { atMost: number } | { atLeast: number };

/** One line of the benchmark's report. Make it with `row`, which derives the ratio, spread and verdict. */
export interface Row {
  quantity: string;
  unit: string;
  ours: number;
  peer?: { name: string; figure: number };
  /** Our figure divided by the peer's. */
  ratio?: number;
  /** The lowest and highest of our trials, if there were several. */
  spread?: [number, number];
  target?: Target;
  met?: boolean;
}

/** One figure, or one for each trial, of which the median is reported. */
type Trials = number | readonly number[];

export interface Measurement {
  quantity: string;
  unit: string;
  ours: Trials;
  peer?: { name: string; figure: Trials };
  target?: Target;
}

export function row({ quantity, unit, target, ...measured }: Measurement): Row {
  const trials = [measured.ours].flat().sort((a, b) => a - b);
  const ours = median(trials);
  const peer = measured.peer && { name: measured.peer.name, figure: median([measured.peer.figure].flat()) };
  const ratio = peer && ours / peer.figure;
  const spread: Row["spread"] = trials.length > 1 ? [trials[0]!, trials.at(-1)!] : undefined;
  return { quantity, unit, ours, peer, ratio, spread, target, met: target && meets(ratio ?? ours, target) };
}

/** A figure that is not finite comes from a run that measured nothing, so it meets no target. */
function meets(figure: number, target: Target): boolean {
  return Number.isFinite(figure) && ("atMost" in target ? figure <= target.atMost : figure >= target.atLeast);
}
