// A window is kept as a ring of slices, each summed up in one number. That bounds its memory and its cost per sample,
// whatever its length. Only the slice that the window's start cuts through is an estimate: an average or a change takes
// it to be even, and a minimum or maximum knows when its extreme came, but not when the runner-up did.
//
// A fleet has tens of thousands of windows, and reaching each one's memory costs more than its arithmetic. So a window's
// state is a stretch of a Float64Array that it shares with its neighbours, and one `Window` serves all of a shape.
import { forecast } from "../forecast.ts";
import type { WindowShape } from "./rule.ts";

const SLICES = 20;
/** A slice that straddles each edge, and the one before the window that a change starts from. */
const CAPACITY = SLICES + 3;
const RECENT_SLICES = 3;
const LEAST_COVER = 2 / 3;
const YEAR_SECONDS = 365 * 86_400;

// The fields of a slice. The one that is still filling comes first in the state.
const END = 0;
const VALUE = 1;
const WEIGHT = 2;
const SLICE_SIZE = 3;
// When that slice began, and the start of the time that the first reading speaks for.
const STARTED = 3;
const BEGAN = 4;
// The fold of the ring's values, the sum of its weights, and what is forecast from it (NaN until asked).
const TOTAL = 5;
const COVERED = 6;
const TREND = 7;
// A change needs neither a fold nor a forecast, and keeps a copy of its oldest slice in their place.
const BASE_VALUE = TOTAL;
const BASE_END = TREND;
// When the oldest slice leaves, where it lies, and how many there are.
const DROP_AT = 8;
const OLDEST = 9;
const COUNT = 10;
// How far on its ring lies. Rings are seldom touched, and are kept apart so that the rest lies close together.
const RING = 11;
// An average keeps the mean and the weight of its oldest slice, and a change the value of the slice after its base.
const EDGE = 12;
const OLDEST_MEAN = TREND;
// A minimum or maximum keeps the time of the filling slice's extreme, and the extreme of the readings since.
const PEAK_AT = TREND;
const AFTER_PEAK = EDGE;

/** The numbers that a window's head and its ring take. */
export const HEAD_SIZE = 13;
export const RING_SIZE = CAPACITY * SLICE_SIZE;

/** Puts a window at `at`, with its ring at `ring`. It starts empty, or as a copy of another. */
export function placeWindow(state: Float64Array, at: number, ring: number, from?: Float64Array, fromAt = 0): void {
  if (from) {
    const fromRing = fromAt + from[fromAt + RING]!;
    state.set(from.subarray(fromAt, fromAt + HEAD_SIZE), at);
    state.set(from.subarray(fromRing, fromRing + RING_SIZE), ring);
  } else state.fill(NaN, at, at + HEAD_SIZE);
  state[at + RING] = ring - at;
}

/** The state of one empty window, at 0. */
export function loneWindow(): Float64Array {
  const state = new Float64Array(HEAD_SIZE + RING_SIZE);
  placeWindow(state, 0, HEAD_SIZE);
  return state;
}

type Slice = readonly [end: number, value: number, weight: number];

function sliceAt(state: Float64Array, at: number, index: number): number {
  const place = (state[at + OLDEST]! | 0) + index;
  return at + (state[at + RING]! | 0) + (place < CAPACITY ? place : place - CAPACITY) * SLICE_SIZE;
}

function ringOf(state: Float64Array, at: number): Slice[] {
  return Array.from({ length: state[at + COUNT]! }, (_, index) => {
    const slice = sliceAt(state, at, index);
    return [state[slice + END]!, state[slice + VALUE]!, state[slice + WEIGHT]!];
  });
}

function slicesOf(state: Float64Array, at: number): Slice[] {
  if (Number.isNaN(state[at + END])) return [];
  return [...ringOf(state, at), [state[at + END]!, state[at + VALUE]!, state[at + WEIGHT]!]];
}

/** A quantity over a sliding stretch of time. Each reading speaks for the `weight` milliseconds before it. */
export class Window {
  readonly ms: number;
  readonly #kind: WindowShape["kind"];
  readonly #sums: boolean;
  readonly #forecasts: boolean;
  /** 1 for a maximum, -1 for a minimum. Without it or `sums`, a slice keeps its last reading. */
  readonly #sign: number;

  constructor({ kind, ms }: WindowShape) {
    this.ms = ms;
    this.#kind = kind;
    this.#sums = kind === "average" || kind === "forecast";
    this.#forecasts = kind === "forecast" || kind === "untilFull";
    this.#sign = kind === "maximum" ? 1 : kind === "minimum" ? -1 : 0;
  }

  /** Takes a reading and gives the window's value, or NaN until it has run its length and is mostly covered. */
  add(state: Float64Array, at: number, now: number, reading: number, weight: number): number {
    const { ms } = this;
    const counted = weight < ms ? weight : ms;
    const value = this.#sums ? reading * counted : reading;
    if ((now - state[at + STARTED]!) * SLICES < ms) {
      if (this.#sign === 0) state[at + VALUE] = this.#sums ? state[at + VALUE]! + value : value;
      else this.#rank(state, at, now, value);
      state[at + WEIGHT] = state[at + WEIGHT]! + counted;
      state[at + END] = now;
    } else this.#openSlice(state, at, now, value, counted);
    while (now >= state[at + DROP_AT]!) this.#dropOldest(state, at);

    const covered = state[at + COVERED]! + state[at + WEIGHT]!;
    if (now - state[at + BEGAN]! < ms || covered < LEAST_COVER * ms) return NaN;
    if (this.#sign !== 0) return this.#fold(state[at + TOTAL]!, state[at + VALUE]!);
    if (this.#kind === "average") {
      const total = state[at + TOTAL]! + state[at + VALUE]!;
      const outside = now - state[at + DROP_AT]! + state[at + EDGE]!;
      return outside > 0 ? (total - outside * state[at + OLDEST_MEAN]!) / (covered - outside) : total / covered;
    }
    if (this.#kind === "change") {
      const outside = now - ms - state[at + BASE_END]!;
      if (!(outside >= 0 && outside <= ms * 0.1 + 2 * weight)) return NaN;
      const share = outside / (state[at + DROP_AT]! - ms - state[at + BASE_END]!);
      const base = state[at + BASE_VALUE]!;
      return reading - (share > 0 ? base + share * (state[at + EDGE]! - base) : base);
    }
    if (Number.isNaN(state[at + TREND])) state[at + TREND] = this.#trend(ringOf(state, at));
    if (this.#kind === "forecast") return state[at + TREND]!;
    return reading >= 100 ? 0 : Math.min(YEAR_SECONDS, (100 - reading) / Math.max(0, state[at + TREND]!));
  }

  /** The start of the time that its own readings speak for. */
  beganAt(state: Float64Array, at: number): number {
    return state[at + BEGAN]!;
  }

  /** Puts the readings of an earlier window of this shape before its own. */
  precede(state: Float64Array, at: number, past: Float64Array): void {
    const slices = [...slicesOf(past, 0), ...slicesOf(state, at)];
    placeWindow(state, at, at + state[at + RING]!);
    for (const [end, value, weight] of slices) this.add(state, at, end, this.#sums ? value / weight : value, weight);
  }

  #fold(before: number, value: number): number {
    if (this.#sums) return before + value;
    return this.#sign * before > this.#sign * value ? before : value;
  }

  get #nothing(): number {
    return this.#sign === 0 ? 0 : -this.#sign * Infinity;
  }

  #rank(state: Float64Array, at: number, now: number, value: number): void {
    if (this.#sign * value < this.#sign * state[at + VALUE]!) {
      state[at + AFTER_PEAK] = this.#fold(state[at + AFTER_PEAK]!, value);
    } else {
      state[at + VALUE] = value;
      state[at + PEAK_AT] = now;
      state[at + AFTER_PEAK] = this.#nothing;
    }
  }

  #openSlice(state: Float64Array, at: number, now: number, value: number, weight: number): void {
    const end = state[at + END]!;
    const goesOn = now - weight - end < this.ms;
    if (goesOn) {
      const slice = sliceAt(state, at, state[at + COUNT]!++ | 0);
      state[slice + END] = this.#sign === 0 ? end : state[at + PEAK_AT]!;
      state[slice + VALUE] = state[at + VALUE]!;
      state[slice + WEIGHT] = state[at + WEIGHT]!;
      if (this.#sums || this.#sign !== 0) state[at + TOTAL] = this.#fold(state[at + TOTAL]!, state[at + VALUE]!);
      state[at + COVERED] = state[at + COVERED]! + state[at + WEIGHT]!;
    } else {
      state[at + BEGAN] = now - weight;
      state[at + TOTAL] = this.#nothing;
      state[at + COVERED] = state[at + OLDEST] = state[at + COUNT] = 0;
    }
    state[at + STARTED] = state[at + END] = now;
    state[at + WEIGHT] = weight;
    if (this.#sign === 0) state[at + VALUE] = value;
    else {
      // The closed slice leaves with its extreme, so the readings after that live on in this one.
      state[at + VALUE] = now - end < this.ms ? state[at + AFTER_PEAK]! : this.#nothing;
      state[at + PEAK_AT] = end;
      state[at + AFTER_PEAK] = this.#nothing;
      this.#rank(state, at, now, value);
    }
    if (state[at + COUNT]! <= 2) this.#oldestChanged(state, at);
    if (this.#forecasts) state[at + TREND] = NaN;
  }

  #dropOldest(state: Float64Array, at: number): void {
    const slice = sliceAt(state, at, 0);
    const value = state[slice + VALUE]!;
    const oldest = (state[at + OLDEST] = ((state[at + OLDEST]! | 0) + 1) % CAPACITY);
    const count = --state[at + COUNT]!;
    state[at + COVERED] = state[at + COVERED]! - state[slice + WEIGHT]!;
    this.#oldestChanged(state, at);
    if (this.#sums) {
      // A sum is added up afresh once a lap, and when a peak leaves, so that rounding errors do not stay behind in it.
      const total = (state[at + TOTAL] = state[at + TOTAL]! - value);
      if (oldest !== 0 && Math.abs(value) <= Math.abs(total)) return;
    } else if (this.#sign === 0 || value !== state[at + TOTAL]) return;
    // A steady quantity has the same extreme in the next slice.
    else if (count > 0 && value === state[sliceAt(state, at, 0) + VALUE]) return;
    let total = this.#nothing;
    for (let index = 0; index < count; index++) total = this.#fold(total, state[sliceAt(state, at, index) + VALUE]!);
    state[at + TOTAL] = total;
  }

  #oldestChanged(state: Float64Array, at: number): void {
    const count = state[at + COUNT]!;
    const kept = this.#kind === "change" ? 1 : 0;
    const next = sliceAt(state, at, kept);
    state[at + DROP_AT] = count > kept ? state[next + END]! + this.ms : Infinity;
    if (this.#forecasts) state[at + TREND] = NaN;
    else if (this.#sums) {
      state[at + OLDEST_MEAN] = state[next + VALUE]! / state[next + WEIGHT]!;
      state[at + EDGE] = state[next + WEIGHT]!;
    } else if (kept === 1) {
      const base = sliceAt(state, at, 0);
      state[at + BASE_VALUE] = state[base + VALUE]!;
      state[at + BASE_END] = count > 0 ? state[base + END]! : NaN;
      state[at + EDGE] = state[next + VALUE]!;
    }
  }

  /** The forecast of the slices' means, or of the growth per second from each slice to the next. */
  #trend(ring: readonly Slice[]): number {
    if (this.#sums) return forecast(ring.map(([, value, weight]) => value / weight))?.forecast ?? NaN;
    const rates = ring
      .slice(1)
      .map(([end, value], index) => (1000 * (value - ring[index]![VALUE])) / (end - ring[index]![END]));
    // Smoothing is slow to forget one large copy, and growth that has stopped fills nothing.
    const recent = rates.slice(-RECENT_SLICES);
    return Math.min(forecast(rates)?.forecast ?? NaN, recent.reduce((sum, rate) => sum + rate, 0) / recent.length);
  }
}
