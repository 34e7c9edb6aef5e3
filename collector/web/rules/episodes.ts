import type { TransitionJson } from "../../../shared/rules/replay.ts";

/** One alert from when it fired. Without an end it was still firing. */
export interface Episode {
  fired: TransitionJson;
  from: number;
  to?: number;
}

/** In order of time. */
export function episodesOf(transitions: readonly TransitionJson[]): Episode[] {
  const open = new Map<string, Episode>();
  const episodes: Episode[] = [];
  for (const transition of transitions) {
    const key = JSON.stringify([transition.rule, transition.node, transition.instance]);
    const time = Date.parse(transition.time);
    if (transition.state === "firing") open.set(key, episodes[episodes.push({ fired: transition, from: time }) - 1]!);
    else if (open.has(key)) open.get(key)!.to ??= time;
  }
  return episodes;
}

/** How many alerts were firing at some time in each of equal slices of a span. */
export function firingPerSlice(episodes: readonly Episode[], from: number, to: number, slices: number): number[] {
  const counts = Array.from({ length: slices }, () => 0);
  const sliceOf = (time: number): number =>
    Math.max(0, Math.min(slices - 1, Math.floor(((time - from) / (to - from)) * slices)));
  for (const episode of episodes) {
    for (let slice = sliceOf(episode.from); slice <= sliceOf(episode.to ?? to); slice++) counts[slice]!++;
  }
  return counts;
}
