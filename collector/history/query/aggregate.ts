import { freshForMs } from "../../../shared/series.ts";
import { widthOf, type Shape } from "./entry.ts";
import type { Instance } from "./gather.ts";

export const AGGREGATES = ["mean", "sum", "min", "max", "count"] as const;
export type Aggregate = (typeof AGGREGATES)[number];

// The cells of one step.
const [MEMBERS, SUM, LEAST, GREATEST, LOW, HIGH, WIDTH] = [0, 1, 2, 3, 4, 5, 6];

export interface Grid {
  stepMs: number;
  /** Earlier points have longer steps. */
  evenFrom: number;
  /** No reading is later. */
  end: number;
}

/** Several series as one. A step in which a series has nothing counts without it, never as if it were zero. */
export class Group {
  readonly #aggregate: Aggregate;
  readonly #shape: Shape;
  readonly #placeOfTime = new Map<number, number>();
  readonly #cells: number[] = [];

  constructor(aggregate: Aggregate, shape: Shape) {
    this.#aggregate = aggregate;
    this.#shape = shape;
  }

  get points(): number {
    return this.#placeOfTime.size;
  }

  /**
   * Nodes read at different moments, so a step that is short or has just begun lacks some of them, and a sum would dip.
   * Therefore a reading also counts in the empty steps after it that end while it is fresh.
   */
  add({ cells, periodMs }: Instance, { stepMs, evenFrom, end }: Grid): void {
    const width = widthOf(this.#shape);
    const freshMs = freshForMs({ probe: "", series: [], periodMs });
    for (let at = 0; at < cells.length; at += width) {
      const time = cells[at]!;
      const value = cells[at + 1]!;
      const low = this.#shape.bands ? cells[at + 2]! : value;
      const high = this.#shape.bands ? cells[at + 3]! : value;
      this.#put(time, value, low, high);
      if (time < evenFrom) continue;
      const next = at + width < cells.length ? cells[at + width]! : end;
      for (let empty = time + stepMs; empty < next; empty += stepMs) {
        if (Math.min(empty + stepMs, end) - (time + stepMs) > freshMs) break;
        this.#put(empty, value, low, high);
      }
    }
  }

  cellsFrom(from: number): Float64Array {
    const times = Float64Array.from(this.#placeOfTime.keys())
      .filter((time) => time >= from)
      .sort();
    const width = widthOf(this.#shape);
    const result = new Float64Array(width * times.length);
    const cells = this.#cells;
    times.forEach((time, at) => {
      const place = this.#placeOfTime.get(time)!;
      const [count, sum] = [cells[place + MEMBERS]!, cells[place + SUM]!];
      const [min, max] = [cells[place + LEAST]!, cells[place + GREATEST]!];
      result[width * at] = time;
      result[width * at + 1] = { count, sum, min, max, mean: sum / count }[this.#aggregate];
      if (!this.#shape.bands) return;
      result[width * at + 2] = this.#aggregate === "count" ? count : cells[place + LOW]!;
      result[width * at + 3] = this.#aggregate === "count" ? count : cells[place + HIGH]!;
    });
    return result;
  }

  #put(time: number, value: number, low: number, high: number): void {
    const cells = this.#cells;
    const place = this.#placeOfTime.get(time);
    if (place === undefined)
      return void this.#placeOfTime.set(time, cells.push(1, value, value, value, low, high) - WIDTH);
    cells[place + MEMBERS]!++;
    cells[place + SUM]! += value;
    cells[place + LEAST] = Math.min(cells[place + LEAST]!, value);
    cells[place + GREATEST] = Math.max(cells[place + GREATEST]!, value);
    const isSum = this.#aggregate === "sum";
    cells[place + LOW] = isSum ? cells[place + LOW]! + low : Math.min(cells[place + LOW]!, low);
    cells[place + HIGH] = isSum ? cells[place + HIGH]! + high : Math.max(cells[place + HIGH]!, high);
  }
}
