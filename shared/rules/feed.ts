import type { FactValue } from "../facts/fact.ts";
import { freshForMs, type Layout, type Sample } from "../series.ts";
import { countBelow } from "./judge.ts";
import {
  ABOVE,
  BELOW,
  concerns,
  NUMBER,
  SAMPLED_AT,
  tapOf,
  WINDOW,
  type Tap,
  type Use,
  type Wiring,
} from "./wiring.ts";
import { placeWindow, RING_SIZE } from "./window.ts";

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
  /** Its numbers lie here from `at` on, as the wiring says. */
  state: Float64Array;
  at = 0;
  /** The last sample while it is fresh. */
  sample: Sample | undefined;
  /** The taps whose windows began empty although history may hold their past, until someone takes them to fill. */
  cold: Tap[] | undefined;
  /** The values that are not numbers. */
  #others: (FactValue | undefined)[] | undefined;

  /** Carries on the windows of the feed `before`, and its values if only the rules have changed. */
  constructor(layout: Layout, wiring: Wiring, before?: Feed) {
    this.layout = layout;
    this.wiring = wiring;
    this.state = new Float64Array(wiring.size + wiring.windows.length * RING_SIZE).fill(NaN);
    let ring = wiring.size;
    if (before?.layout === layout) [this.sample, this.state[SAMPLED_AT]] = [before.sample, before.sampledAt];
    for (const tap of wiring.taps) {
      const was = before && tapOf(before.wiring, tap.signal.key, tap.instance);
      if (this.sample && was) this.#set(tap, before.valueAt(was));
      else if (this.sample && !tap.window) this.#set(tap, tap.reader.read(this.sample));
      if (!tap.window) continue;
      placeWindow(this.state, tap.at + WINDOW, ring, was && before.state, was && before.windowOf(was));
      ring += RING_SIZE;
      // An instance that has only just appeared has no past.
      if (!was && (!before || before.layout === layout)) (this.cold ??= []).push(tap);
    }
  }

  /** Moves one node's feeds into one array, which is much quicker to go through than memory all over the heap. */
  static pack(feeds: readonly Feed[]): void {
    let ring = feeds.reduce((sum, { wiring }) => sum + wiring.size, 0);
    const state = new Float64Array(feeds.reduce((sum, { wiring }) => sum + wiring.windows.length * RING_SIZE, ring));
    let at = 0;
    for (const feed of feeds) {
      state.set(feed.state.subarray(feed.at, feed.at + feed.wiring.size), at);
      for (const tap of feed.wiring.windows) {
        placeWindow(state, at + tap.at + WINDOW, ring, feed.state, feed.windowOf(tap));
        ring += RING_SIZE;
      }
      feed.state = state;
      feed.at = at;
      at += feed.wiring.size;
    }
  }

  /** Where in the state a tap's window is. */
  windowOf(tap: Tap): number {
    return this.at + tap.at + WINDOW;
  }

  get sampledAt(): number {
    return this.state[this.at + SAMPLED_AT]!;
  }

  get staleAt(): number {
    return this.sampledAt + freshForMs(this.layout);
  }

  valueAt({ at, position }: Tap): FactValue | undefined {
    const number = this.state[this.at + at + NUMBER]!;
    return Number.isNaN(number) ? this.#others?.[position] : number;
  }

  /** This is the loop that runs for every sample of the fleet. Nearly always, each value stays within its bounds. */
  take(sample: Sample, now: number, waker: Waker): void {
    const { state } = this;
    if (this.sample !== sample) this.sample = sample;
    state[this.at + SAMPLED_AT] = now;
    const weight = weightOf(sample);
    let value: FactValue | undefined;
    for (const tap of this.wiring.taps) {
      if (!tap.readsAsLast) value = tap.read(sample);
      if (typeof value === "number" && Number.isFinite(value)) {
        const at = this.at + tap.at;
        const { window } = tap;
        const number = window ? window.add(state, at + WINDOW, now, value, weight) : value;
        if (number > state[at + ABOVE]! && number < state[at + BELOW]!) state[at + NUMBER] = number;
        else this.#move(tap, Number.isNaN(number) ? undefined : number, waker);
      } else this.#move(tap, typeof value === "number" ? undefined : value, waker);
    }
  }

  expire(waker: Waker): void {
    this.sample = undefined;
    for (const tap of this.wiring.taps) this.#move(tap, undefined, waker);
  }

  #move(tap: Tap, value: FactValue | undefined, waker: Waker): void {
    const before = this.valueAt(tap);
    if (value === before) return;
    this.#set(tap, value);
    const { constants, usesAt, uses, eager } = tap.signal;
    if (typeof value !== "number" || typeof before !== "number") return wake(waker, uses, tap);
    wake(waker, eager, tap);
    const highest = Math.max(before, value);
    for (let index = countBelow(constants, Math.min(before, value)); index < constants.length; index++) {
      if (constants[index]! > highest) break;
      wake(waker, usesAt.get(constants[index]!)!, tap);
    }
  }

  #set(tap: Tap, value: FactValue | undefined): void {
    const { constants, eager } = tap.signal;
    const at = this.at + tap.at;
    const isNumber = typeof value === "number";
    const index = isNumber ? countBelow(constants, value) : 0;
    const next = index < constants.length ? constants[index]! : Infinity;
    const hasRoom = isNumber && eager.length === 0 && next !== value;
    if (!isNumber) (this.#others ??= [])[tap.position] = value;
    this.state[at + NUMBER] = isNumber ? value : NaN;
    this.state[at + ABOVE] = hasRoom ? (index > 0 ? constants[index - 1]! : -Infinity) : NaN;
    this.state[at + BELOW] = hasRoom ? next : NaN;
  }
}

function wake(waker: Waker, uses: readonly Use[], { instance }: Tap): void {
  for (const use of uses) if (concerns(use, instance)) waker.wake(use, instance);
}
