import type { FactValue } from "../facts/fact.ts";
import { freshForMs, type Layout, type Sample } from "../series.ts";
import { countBelow } from "./judge.ts";
import { concerns, type Tap, type Use, type Wiring } from "./profile.ts";
import { Window } from "./window.ts";

const [NUMBER, ABOVE, BELOW, FIELDS] = [0, 1, 2, 3];

/** Told of each rule whose verdict may have changed, and of the instance that moved. */
export interface Waker {
  wake(use: Use, instance: string): void;
}

/** The time that a sample speaks for. */
export function weightOf({ layout, elapsedMs }: Sample): number {
  return elapsedMs > 0 ? Math.min(elapsedMs, freshForMs(layout)) : layout.periodMs;
}

/** The present values that rules read from one probe of one node, for as long as its layout stays the same. */
export class Feed {
  readonly layout: Layout;
  readonly wiring: Wiring;
  readonly windows: (Window | undefined)[];
  readonly freshForMs: number;
  /** The windows that began empty although history may hold their past, until someone takes them to fill. */
  readonly coldWindows: { tap: Tap; window: Window }[] = [];
  /** The last sample while it is fresh. */
  sample: Sample | undefined;
  sampledAt = NaN;
  /** For each tap, its value if that is a number, and the bounds within which it can move without waking a rule. */
  readonly #numbers: Float64Array;
  readonly #others: (FactValue | undefined)[];

  /** Carries on the windows of the feed `before`, and its values if only the rules have changed. */
  constructor(layout: Layout, wiring: Wiring, before?: Feed) {
    this.layout = layout;
    this.wiring = wiring;
    this.freshForMs = freshForMs(layout);
    this.#numbers = new Float64Array(wiring.taps.length * FIELDS).fill(NaN);
    this.#others = wiring.taps.map(() => undefined);
    if (before?.layout === layout) [this.sample, this.sampledAt] = [before.sample, before.sampledAt];
    this.windows = wiring.taps.map((tap, position) => {
      const { signal, instance, reader } = tap;
      const was = before?.wiring.positions.get(signal.key)?.get(instance);
      if (this.sample && was !== undefined) this.#set(position, before?.valueAt(was));
      else if (this.sample && !signal.window) this.#set(position, reader.read(this.sample));
      if (was !== undefined) return before?.windows[was];
      const window = signal.window && new Window(signal.window);
      // An instance that has only just appeared has no past.
      if (window && (!before || before.layout === layout)) this.coldWindows.push({ tap, window });
      return window;
    });
  }

  valueAt(position: number): FactValue | undefined {
    const number = this.#numbers[position * FIELDS + NUMBER]!;
    return Number.isNaN(number) ? this.#others[position] : number;
  }

  /** This is the loop that runs for every sample of the fleet. Nearly always, each value stays within its bounds. */
  take(sample: Sample, now: number, waker: Waker): void {
    this.sample = sample;
    this.sampledAt = now;
    const { taps } = this.wiring;
    const numbers = this.#numbers;
    for (let position = 0; position < taps.length; position++) {
      const tap = taps[position]!;
      const value = tap.reader.read(sample);
      const offset = position * FIELDS;
      if (typeof value === "number" && Number.isFinite(value)) {
        const window = this.windows[position];
        const number = window ? window.add(now, value, weightOf(sample)) : value;
        if (number > numbers[offset + ABOVE]! && number < numbers[offset + BELOW]!) numbers[offset + NUMBER] = number;
        else this.#move(position, tap, Number.isNaN(number) ? undefined : number, waker);
      } else this.#move(position, tap, typeof value === "number" ? undefined : value, waker);
    }
  }

  expire(waker: Waker): void {
    this.sample = undefined;
    for (const [position, tap] of this.wiring.taps.entries()) this.#move(position, tap, undefined, waker);
  }

  #move(position: number, { signal, instance }: Tap, value: FactValue | undefined, waker: Waker): void {
    const before = this.valueAt(position);
    if (value === before) return;
    this.#set(position, value);
    const wake = (uses: readonly Use[]): void => {
      for (const use of uses) if (concerns(use, instance)) waker.wake(use, instance);
    };
    if (typeof value !== "number" || typeof before !== "number") return wake(signal.uses);
    wake(signal.eager);
    const { constants, usesAt } = signal;
    const highest = Math.max(before, value);
    for (let index = countBelow(constants, Math.min(before, value)); constants[index]! <= highest; index++) {
      wake(usesAt.get(constants[index]!)!);
    }
  }

  #set(position: number, value: FactValue | undefined): void {
    const { constants, eager } = this.wiring.taps[position]!.signal;
    const offset = position * FIELDS;
    const isNumber = typeof value === "number";
    const index = isNumber ? countBelow(constants, value) : 0;
    const hasRoom = isNumber && eager.length === 0 && constants[index] !== value;
    this.#others[position] = isNumber ? undefined : value;
    this.#numbers[offset + NUMBER] = isNumber ? value : NaN;
    this.#numbers[offset + ABOVE] = hasRoom ? (index > 0 ? constants[index - 1]! : -Infinity) : NaN;
    this.#numbers[offset + BELOW] = hasRoom ? (constants[index] ?? Infinity) : NaN;
  }
}
