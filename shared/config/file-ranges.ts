// Twelve characters can name 100,000 hosts, so a file's size says nothing of what its ranges cost.
import { expandHostRange } from "../host-range.ts";
import { Refusal } from "../refusal.ts";

const MOST_NAMES = 1_000_000;

interface Ranges {
  sets: Map<string, ReadonlySet<string>>;
  names: number;
}

const byFile = new WeakMap<object, Ranges>();
/** A schema's transforms are told nothing of the file. They run at once, so only one file is ever being checked. */
let current: Ranges | undefined;

/** Runs `check`, and counts each range that it reads against the file's limit. Files checked within it share that. */
export function countingRangesOf<Result>(file: object, check: () => Result): Result {
  const outer = current;
  current ??= byFile.get(file) ?? { sets: new Map(), names: 0 };
  byFile.set(file, current);
  try {
    return check();
  } finally {
    current = outer;
  }
}

/** The names in a range. One that a file repeats is expanded, kept and counted once. */
export function namesIn(range: string): ReadonlySet<string> {
  const known = current?.sets.get(range);
  if (known) return known;
  if (!current) return new Set(expandHostRange(range));
  if (current.names <= MOST_NAMES) {
    const names = new Set(expandHostRange(range));
    current.names += names.size;
    if (current.names <= MOST_NAMES) return current.sets.set(range, names).get(range)!;
  }
  const limit = MOST_NAMES.toLocaleString("en");
  throw new Refusal(`the file's ranges are over the limit of ${limit} names in all; select nodes by label or domain`);
}
