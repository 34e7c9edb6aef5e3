import { parseDuration } from "../../../shared/duration.ts";

/** The time that the charts show. */
export interface Range {
  spanMs: number;
  /** Unix ms. Without an end it follows the present. */
  end: number | undefined;
  /** 0 shows every reading. */
  stepMs: number;
}

export type RangeParams = Record<"range" | "from" | "to", string>;

export const USUAL_RANGE = "5m";
const LEAST_SPAN_MS = 10_000;
const LONGEST_SPAN_MS = parseDuration("3650d");
const MOST_POINTS = 600;
const steps = ["0s", "5s", "10s", "30s", "1m", "2m", "5m", "15m", "30m", "1h", "3h", "6h", "1d", "7d"].map(
  parseDuration,
);

function spanning(wanted: number, end?: number): Range {
  const spanMs = Math.round(Math.max(LEAST_SPAN_MS, Math.min(LONGEST_SPAN_MS, wanted)));
  return { spanMs, end, stepMs: steps.find((step) => (step || 1500) * MOST_POINTS >= spanMs)! };
}

/** What an address asks for: `range=6h`, or `from` and `to` in Unix ms. Anything else gives the usual range. */
export function rangeOf({ range = "", from = "", to = "" }: Partial<RangeParams>): Range {
  if (/^\d{12,13}$/.test(from) && /^\d{12,13}$/.test(to) && Number(from) < Number(to)) {
    return spanning(Number(to) - Number(from), Number(to));
  }
  try {
    return spanning(parseDuration(range));
  } catch {
    return spanning(parseDuration(USUAL_RANGE));
  }
}

/** The address of a stretch of time. One that reaches the present follows it. */
export function paramsFor(from: number, to: number, now: number): RangeParams {
  const { spanMs } = spanning(to - from);
  const end = Math.round((from + to + spanMs) / 2);
  if (end < now) return { range: "", from: String(end - spanMs), to: String(end) };
  const [unit, size] =
    spanMs % 3_600_000 === 0 ? ["h", 3_600_000] : spanMs % 60_000 === 0 ? ["m", 60_000] : ["s", 1000];
  return { range: `${Math.round(spanMs / size)}${unit}`, from: "", to: "" };
}

/** Widens a range by `factor` about its middle, or about the present if it follows that, and shifts it by some spans. */
export function moved({ spanMs, end }: Range, now: number, factor: number, shift = 0): RangeParams {
  const to = (end === undefined ? now : end + (spanMs * (factor - 1)) / 2) + shift * spanMs;
  return paramsFor(to - spanMs * factor, to, now);
}
