import type { Extent } from "../history.ts";
import type { Gap } from "../source.ts";
import { HOURS, MINUTES, TIERS, type Tier } from "../tiers.ts";

/** A stretch of time, both ends included, and where its points come from. */
export interface Layer {
  tier: Tier;
  from: number;
  to: number;
  stepMs: number;
}

export interface Plan {
  /** From the earliest. */
  layers: Layer[];
  /** The times before this are not local at the wanted step. */
  remoteUntil: number;
}

export const roundDown = (time: number, stepMs: number): number => Math.floor(time / stepMs) * stepMs;
const roundUp = (time: number, stepMs: number): number => Math.ceil(time / stepMs) * stepMs;

/** The shortest step that gives at most so many points, in whole hours or minutes where that loses little. */
export function stepFor(rangeMs: number, points: number): number {
  const least = Math.max(1, rangeMs / (points - 1));
  const tier = [HOURS, MINUTES].find(({ stepMs }) => least > stepMs / 2);
  return roundUp(least, tier?.stepMs ?? 1000);
}

/**
 * Each time is read from the coarsest tier that can give the wanted step and still has it. What none of those has comes
 * from a coarser tier, in the shortest step that it can give. `from` and `to` lie on the edges of steps.
 */
export function planQuery(
  { from, to, stepMs }: Omit<Layer, "tier">,
  { earliest, keptFrom }: Extent,
  hasRemote: boolean,
): Plan {
  const fitting = TIERS.filter((tier) => stepMs % tier.stepMs === 0).reverse();
  const choices = [...fitting, ...TIERS.filter((tier) => !fitting.includes(tier))];
  // Before the last cut, the longest tier may still have a part of a step.
  if (choices.at(-1) !== HOURS) choices.push(HOURS);
  const layers: Layer[] = [];
  let until = to + 1;
  let remoteUntil = until;
  for (const [index, tier] of choices.entries()) {
    const ownStep = roundUp(stepMs, tier.stepMs);
    const next = choices[index + 1];
    const isLastFitting = index === fitting.length - 1;
    const nextStep = !next || (hasRemote && isLastFitting) ? stepMs : roundUp(stepMs, next.stepMs);
    const start = Math.max(roundDown(from, ownStep), next ? roundUp(keptFrom[tier.name], nextStep) : -Infinity);
    if (start < until && from < until) layers.unshift({ tier, from: start, to: until - 1, stepMs: ownStep });
    until = Math.min(until, start);
    if (isLastFitting) remoteUntil = until;
  }
  return { layers, remoteUntil: Math.min(to + 1, Math.max(remoteUntil, roundDown(earliest, stepMs))) };
}

/** The parts of the gaps that lie in a range, in whole steps and without overlap. */
export function gapsWithin(gaps: readonly Gap[], { from, to, stepMs }: Omit<Layer, "tier">): Gap[] {
  let next = from;
  return gaps.flatMap((gap) => {
    const part = {
      from: Math.max(next, roundDown(gap.from, stepMs)),
      to: Math.min(to, roundUp(gap.to + 1, stepMs) - 1),
    };
    if (part.from > part.to) return [];
    next = part.to + 1;
    return [part];
  });
}
