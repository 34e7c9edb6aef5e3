// A comparison with constants gives one answer throughout each band between them, and a comparison of two numbers gives
// one answer for each of their three orders. So the engine's verdict is remembered for each combination of bands.
import { comparisonsIn, type Test } from "./rule.ts";
import { verdictOf, type Reading, type Verdict } from "./verdict.ts";

const MOST_REMEMBERED = 4096;

interface Memory {
  next?: Map<unknown, Memory>;
  verdict?: Verdict | Promise<Verdict>;
}

/** How many of the sorted numbers are below `value`. */
export function countBelow(sorted: readonly number[], value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Even between two constants, and odd on one. */
export function bandOf(constants: readonly number[], value: number): number {
  const below = countBelow(constants, value);
  return 2 * below + (constants[below] === value ? 1 : 0);
}

/** Gives the verdicts of one rule's conditions. */
export class Judge {
  /** For each input, the sorted numbers that it is compared with. */
  readonly constants: readonly (readonly number[])[];
  /** The inputs that are compared with each other. */
  readonly pairs: readonly (readonly [number, number])[];
  readonly #test: Test;
  readonly #words: readonly ReadonlySet<unknown>[];
  #memory: Memory = {};
  #size = 0;

  constructor(test: Test) {
    this.#test = test;
    const comparisons = [test.conditions, test.clear].flatMap(comparisonsIn);
    this.pairs = comparisons.flatMap(({ input, against }) =>
      against === undefined ? [] : [[input, against] as const],
    );
    this.#words = test.inputs.map(
      (_, index) =>
        new Set(comparisons.filter(({ input }) => input === index).flatMap(({ value }) => [value].flat(64))),
    );
    this.constants = this.#words.map((words) =>
      [...new Set([...words].map(Number))].filter((number) => !Number.isNaN(number)).sort((a, b) => a - b),
    );
  }

  /** The verdict at once if it is remembered, and otherwise when the engine has given it. */
  verdict(readings: readonly Reading[]): Verdict | Promise<Verdict> {
    if (this.#size > MOST_REMEMBERED) [this.#memory, this.#size] = [{}, 0];
    let memory = this.#memory;
    for (let index = 0; index < readings.length; index++)
      memory = this.#step(memory, this.#band(index, readings[index]));
    for (const [left, right] of this.pairs) memory = this.#step(memory, orderOf(readings[left], readings[right]));
    const found = memory;
    return (found.verdict ??= verdictOf(this.#test, readings).then((verdict) => (found.verdict = verdict)));
  }

  #step(memory: Memory, key: unknown): Memory {
    let next = memory.next?.get(key);
    if (!next) {
      (memory.next ??= new Map()).set(key, (next = {}));
      this.#size++;
    }
    return next;
  }

  #band(index: number, reading: Reading): unknown {
    if (typeof reading === "number") return bandOf(this.constants[index]!, reading);
    if (typeof reading !== "string" && typeof reading !== "object") return reading;
    const input = this.#test.inputs[index]!;
    // What a path picks may meet any operator, whatever its type, so only equal values are sure of equal verdicts.
    if (input.kind === "node" && input.path) return JSON.stringify(reading);
    // Operators on a list ask about some or every item, so order and repeats do not matter.
    if (Array.isArray(reading)) {
      const bands = new Set(reading.map((item) => JSON.stringify(this.#band(index, item))));
      return `[${[...bands].sort().join()}]`;
    }
    return this.#words[index]!.has(reading) ? JSON.stringify(reading) : "other";
  }
}

function orderOf(left: Reading, right: Reading): unknown {
  if (typeof left === "number" && typeof right === "number") return left < right ? -1 : left > right ? 1 : 0;
  const lacks = (side: Reading): boolean => side === undefined || typeof side === "symbol";
  return lacks(left) || lacks(right) ? undefined : JSON.stringify([left, right]);
}
