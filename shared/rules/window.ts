// A window is kept as a ring of slices, each summed up in one number. That bounds its memory and its cost per sample,
// whatever its length. The price is that a reading can stay in it for up to one slice too long.
import { forecast } from "../forecast.ts";
import type { WindowShape } from "./rule.ts";

const SLICES = 30;
/** A slice that straddles each edge, and the one before the window that a change starts from. */
const CAPACITY = SLICES + 3;
const [END, VALUE, WEIGHT, FIELDS] = [0, 1, 2, 3];
const LEAST_COVER = 2 / 3;
const RECENT_SLICES = 5;
const YEAR_SECONDS = 365 * 86_400;

type Fold = "sum" | "least" | "most" | "last";

const folds: Record<WindowShape["kind"], Fold> = {
  average: "sum",
  forecast: "sum",
  minimum: "least",
  maximum: "most",
  change: "last",
  untilFull: "last",
};

function fold(how: Fold, before: number, value: number): number {
  if (how === "sum") return before + value;
  return how === "least" ? Math.min(before, value) : how === "most" ? Math.max(before, value) : value;
}

function emptyOf(how: Fold): number {
  return how === "least" ? Infinity : how === "most" ? -Infinity : 0;
}

/** One quantity over a sliding stretch of time. Each reading speaks for the `weight` milliseconds before it. */
export class Window {
  /** When the first reading since its last long gap came, if there is one. */
  firstAt = Infinity;
  readonly #kind: WindowShape["kind"];
  readonly #ms: number;
  readonly #fold: Fold;
  readonly #ring = new Float64Array(CAPACITY * FIELDS);
  #oldest = 0;
  #count = 0;
  /** The fold of the ring's values, and the sum of its weights. */
  #total = NaN;
  #covered = NaN;
  #dropAt = Infinity;
  /** What is forecast from the ring, until it changes. */
  #trend = NaN;
  // The slice that is still filling.
  #start = NaN;
  #end = NaN;
  #value = NaN;
  #weight = NaN;
  /** The start of the time that the first reading speaks for. */
  #beganAt = NaN;

  constructor({ kind, ms }: WindowShape) {
    this.#kind = kind;
    this.#ms = ms;
    this.#fold = folds[kind];
  }

  /** Takes a reading and gives the window's value, or NaN until it has run its length and is mostly covered. */
  add(now: number, reading: number, weight: number): number {
    this.record(now, reading, weight);
    const covered = this.#covered + this.#weight;
    if (now - this.#beganAt < this.#ms || covered < LEAST_COVER * this.#ms) return NaN;
    switch (this.#kind) {
      case "average":
        return (this.#total + this.#value) / covered;
      case "change": {
        const age = this.#count > 0 ? now - this.#at(0, END) : NaN;
        return age >= this.#ms && age <= this.#ms * 1.1 + 2 * weight ? reading - this.#at(0, VALUE) : NaN;
      }
      case "forecast":
        return this.#forecast();
      case "untilFull": {
        const percentPerSecond = Math.max(0, this.#forecast());
        return reading >= 100 ? 0 : Math.min(YEAR_SECONDS, (100 - reading) / percentPerSecond);
      }
      default:
        return fold(this.#fold, this.#total, this.#value);
    }
  }

  record(now: number, reading: number, weight: number): void {
    const counted = Math.min(weight, this.#ms);
    this.#take(now, this.#fold === "sum" ? reading * counted : reading, counted);
  }

  /** Puts the readings of an earlier window before its own. */
  precedeWith(past: Window): void {
    const slices = [...past.#slices(), ...this.#slices()];
    this.#start = this.#end = NaN;
    for (const [end, value, weight] of slices) this.#take(end, value, weight);
  }

  *#slices(): Generator<[end: number, value: number, weight: number]> {
    for (let index = 0; index < this.#count; index++) {
      yield [this.#at(index, END), this.#at(index, VALUE), this.#at(index, WEIGHT)];
    }
    if (this.#weight > 0) yield [this.#end, this.#value, this.#weight];
  }

  #at(index: number, field: number): number {
    return this.#ring[((this.#oldest + index) % CAPACITY) * FIELDS + field]!;
  }

  #take(now: number, value: number, weight: number): void {
    if (now - this.#start < this.#ms / SLICES) {
      this.#value = fold(this.#fold, this.#value, value);
      this.#weight += weight;
    } else {
      if (now - weight - this.#end < this.#ms) this.#closeSlice();
      else this.#restart(now, weight);
      this.#start = now;
      this.#value = value;
      this.#weight = weight;
    }
    this.#end = now;
    while (now >= this.#dropAt) this.#dropOldest();
  }

  #restart(now: number, weight: number): void {
    this.firstAt = now;
    this.#beganAt = now - weight;
    this.#count = this.#covered = 0;
    this.#total = emptyOf(this.#fold);
    this.#ringChanged();
  }

  #closeSlice(): void {
    const offset = ((this.#oldest + this.#count++) % CAPACITY) * FIELDS;
    this.#ring[offset + END] = this.#end;
    this.#ring[offset + VALUE] = this.#value;
    this.#ring[offset + WEIGHT] = this.#weight;
    this.#total = fold(this.#fold, this.#total, this.#value);
    this.#covered += this.#weight;
    this.#ringChanged();
  }

  #dropOldest(): void {
    const value = this.#at(0, VALUE);
    this.#covered -= this.#at(0, WEIGHT);
    this.#oldest = (this.#oldest + 1) % CAPACITY;
    this.#count--;
    this.#ringChanged();
    if (this.#fold === "last") return;
    if (this.#fold === "sum") this.#total -= value;
    // A sum is added up afresh once a lap, and when a peak leaves, so that rounding errors do not stay behind in it.
    const isStale =
      this.#fold === "sum" ? this.#oldest === 0 || Math.abs(value) > Math.abs(this.#total) : value === this.#total;
    if (!isStale) return;
    let total = emptyOf(this.#fold);
    for (let index = 0; index < this.#count; index++) total = fold(this.#fold, total, this.#at(index, VALUE));
    this.#total = total;
  }

  #ringChanged(): void {
    const kept = this.#kind === "change" ? 1 : 0;
    this.#dropAt = this.#count > kept ? this.#at(kept, END) + this.#ms : Infinity;
    this.#trend = NaN;
  }

  /** Of the slices' means, or of the growth per second from each slice to the next. */
  #forecast(): number {
    if (Number.isNaN(this.#trend)) {
      const step = (index: number, field: number): number => this.#at(index + 1, field) - this.#at(index, field);
      const series =
        this.#kind === "forecast"
          ? Array.from({ length: this.#count }, (_, index) => this.#at(index, VALUE) / this.#at(index, WEIGHT))
          : Array.from({ length: this.#count - 1 }, (_, index) => (1000 * step(index, VALUE)) / step(index, END));
      this.#trend = forecast(series)?.forecast ?? NaN;
      if (this.#kind === "untilFull") {
        // Smoothing is slow to forget one large copy, and growth that has stopped fills nothing.
        const recent = series.slice(-RECENT_SLICES);
        this.#trend = Math.min(this.#trend, recent.reduce((sum, rate) => sum + rate, 0) / recent.length);
      }
    }
    return this.#trend;
  }
}
