import { setImmediate as yieldToOthers } from "node:timers/promises";

/** At a few microseconds an item, a lot takes a few milliseconds. */
export const LOT_SIZE = 500;

export function lotsOf<Item>(items: readonly Item[]): Item[][] {
  const count = Math.ceil(items.length / LOT_SIZE);
  return Array.from({ length: count }, (_, lot) => items.slice(lot * LOT_SIZE, (lot + 1) * LOT_SIZE));
}

/** Joins what `work` makes of each lot. The first is done at once, and the event loop turns before each further one. */
export async function inLots<Item, Result>(
  items: readonly Item[],
  work: (lot: Item[]) => readonly Result[],
): Promise<Result[]> {
  const results: Result[] = [];
  for (const [number, lot] of lotsOf(items).entries()) {
    if (number > 0) await yieldToOthers();
    results.push(...work(lot));
  }
  return results;
}

export function mapInLots<Item, Result>(items: readonly Item[], map: (item: Item) => Result): Promise<Result[]> {
  return inLots(items, (lot) => lot.map((item) => map(item)));
}
