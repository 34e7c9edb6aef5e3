import uPlot from "uplot";

/** A step of several readings also has their least and greatest. */
export type Point = [time: number, value: number, min?: number, max?: number];
export type Columns = [times: number[], values: (number | null)[]];
/** Up to a time, history has only steps of this length. */
export type Coarse = { until: number; stepMs: number };

/** Points further apart than this many periods have a reading missing between them. */
export const GAP_PERIODS = 1.6;
/** With fewer, the usual spacing cannot be told from a gap. */
const LEAST_FOR_SPACING = 5;

/** One line of a chart: history first, then live readings, averaged into steps as history's are. */
export class Timeline {
  readonly #stepMs: number;
  #points: Point[] = [];
  #inLastStep = 1;
  #periodMs = 0;
  #coarse: readonly Coarse[] = [];

  /** With a step of 0, every reading is a point. */
  constructor(stepMs: number) {
    this.#stepMs = stepMs;
  }

  get mean(): number {
    return this.#points.reduce((sum, [, value]) => sum + value, 0) / (this.#points.length || 1);
  }

  /** Live readings that came while history was being fetched are kept. */
  seed(history: readonly Point[], coarse: readonly Coarse[] = []): void {
    this.#coarse = coarse;
    const end = history.at(-1)?.[0] ?? -Infinity;
    this.#points = [...history, ...this.#points.filter(([time]) => time > end)];
  }

  add(at: number, value: number, periodMs: number): void {
    this.#periodMs = periodMs;
    const time = this.#stepMs ? at - (at % this.#stepMs) : at;
    const last = this.#points.at(-1);
    if (last && time === last[0]) {
      last[2] = Math.min(last[2] ?? last[1], value);
      last[3] = Math.max(last[3] ?? last[1], value);
      last[1] += (value - last[1]) / ++this.#inLastStep;
    } else if (!last || time > last[0]) {
      this.#points.push([time, value]);
      this.#inLastStep = 1;
    }
  }

  /** Drops what is older, and says whether anything is left. */
  keepFrom(time: number): boolean {
    const first = this.#points.findIndex((point) => point[0] >= time);
    this.#points.splice(0, first < 0 ? Infinity : first);
    return first >= 0;
  }

  /** Times and values, with a `null` in each gap so that no line is drawn across it. */
  columns(figure: "value" | "min" | "max" = "value"): Columns {
    const at = { value: 1, min: 2, max: 3 }[figure];
    const points = this.#points;
    const spacings = points.slice(1).map(([time], index) => time - points[index]![0]);
    const isKnown = this.#periodMs > 0 && points.length < LEAST_FOR_SPACING;
    const usual = isKnown ? 0 : (spacings.toSorted((a, b) => a - b)[(spacings.length - 1) >> 1] ?? 0);
    const stated = Math.max(this.#stepMs, this.#periodMs);
    // History does not state its period, which may have been longer than the probe's is now.
    const widest = GAP_PERIODS * (usual > GAP_PERIODS * stated ? usual : stated);
    const drawn = points.flatMap((point, index): [number, number | null][] => {
      const [time, value] = [point[0], point[at] ?? point[1]];
      const coarseMs = this.#coarse.find(({ until }) => time <= until)?.stepMs ?? 0;
      const gap: [number, null][] =
        (spacings[index] ?? 0) > Math.max(widest, GAP_PERIODS * coarseMs) ? [[time + 1, null]] : [];
      return [[time, value], ...gap];
    });
    return [drawn.map(([time]) => time), drawn.map(([, value]) => value)];
  }
}

/** uPlot's `JoinNullMode.Expand`. Without it, a gap would end at the next time that only another line has. */
const EXPAND_GAPS = 2;

/** Several lines on one column of times. */
export function aligned(lines: readonly (Columns | undefined)[]): uPlot.AlignedData {
  const tables = lines.map((line): uPlot.AlignedData => line ?? [[], []]);
  return uPlot.join(
    tables,
    tables.map(() => [EXPAND_GAPS, EXPAND_GAPS]),
  );
}

/** The reading nearest to a time, unless that is in a gap or more than a step beyond the line's ends. */
export function valueAt([times, values]: Columns, time: number): number | undefined {
  const before = times.findLastIndex((each) => each <= time);
  if (before < 0) return undefined;
  if (values[before] === null) return undefined;
  const [passed, next] = [time - times[before]!, times[before + 1]];
  if (next === undefined) return passed <= times[before]! - (times[before - 1] ?? 0) ? values[before]! : undefined;
  return (passed > next - time ? values[before + 1] : undefined) ?? values[before]!;
}
