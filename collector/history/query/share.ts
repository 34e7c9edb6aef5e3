import type { Gathered } from "./gather.ts";

const NODES_PER_BATCH = 25;
/** Of nodes that are gathered before their turn. */
const MOST_POINTS_AHEAD = 200_000;

/** Nodes go by their place in the query. */
export interface Gatherers {
  here(place: number): Promise<Gathered>;
  /** `undefined` if the other thread has enough to do. */
  there(from: number, to: number): Promise<(Gathered | undefined)[]> | undefined;
}

/**
 * Shares nodes out between this thread and another, and gives them in order. It never waits for the other: when nothing
 * else is left, it does that one's nodes too, from the last.
 */
export async function* shareOut(count: number, gatherers: Gatherers): AsyncGenerator<Gathered> {
  const ahead = new Map<number, Gathered>();
  const lent = new Set<number>();
  let [next, pointsAhead, isLending] = [0, 0, true];
  const keep = (place: number, gathered: Gathered): void => {
    ahead.set(place, gathered);
    pointsAhead += gathered.points;
  };
  const mayGoOn = (): boolean => next < count && pointsAhead < MOST_POINTS_AHEAD;
  function lend(): boolean {
    // Batches shrink towards the end, where both threads would otherwise do the same nodes.
    const [from, to] = [next, next + Math.min(NODES_PER_BATCH, Math.ceil((count - next) / 6))];
    const asked = gatherers.there(from, to);
    if (!asked) return false;
    for (; next < to; next++) lent.add(next);
    void asked.then((results) => {
      if (results.length === 0) isLending = false;
      for (let place = from; place < to; place++) {
        if (lent.delete(place) && results[place - from]) keep(place, results[place - from]!);
      }
    });
    return true;
  }
  for (let due = 0; due < count; due++) {
    while (!ahead.has(due)) {
      let place = due;
      if (due === next || (lent.has(due) && mayGoOn())) place = next++;
      else if (lent.has(due) && pointsAhead < MOST_POINTS_AHEAD) place = Math.max(...lent);
      lent.delete(place);
      while (isLending && mayGoOn() && lend());
      keep(place, await gatherers.here(place));
    }
    const gathered = ahead.get(due)!;
    ahead.delete(due);
    pointsAhead -= gathered.points;
    yield gathered;
  }
}
