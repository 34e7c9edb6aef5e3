import { describeFact } from "../../facts.ts";
import { formatValue, MISSING } from "../../format.ts";
import { unitOf } from "../columns.tsx";

export const SHADES = 8;

export interface Scale {
  low: number;
  high: number;
  /** Each value's name, for a fact that is not a number. */
  words?: readonly string[];
  shadeOf(value: number): number;
  textOf(value: number): string;
}

/** Round bounds seldom change, so the colours keep their meaning from one second to the next. */
function roundUp(value: number, unit: string): number {
  if (value <= 0) return 0;
  if (unit.startsWith("bytes")) return 2 ** Math.ceil(Math.log2(value));
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

export function scaleOf(spec: string, values: Float64Array): Scale {
  const fact = describeFact(spec);
  const unit = unitOf(spec) ?? "";
  const words = fact?.type === "boolean" ? ["false", "true"] : fact?.values;
  let [least, most] = [0, 0];
  for (const value of values) {
    if (value < least) least = value;
    if (value > most) most = value;
  }
  const low = least < 0 ? -roundUp(-least, unit) : 0;
  const high = words ? words.length - 1 : unit === "percent" && most <= 100 ? 100 : roundUp(most, unit) || 1;
  return {
    low,
    high,
    words,
    shadeOf: (value) => Math.max(0, Math.min(SHADES - 1, Math.floor(((value - low) / (high - low)) * SHADES))),
    textOf: (value) => (Number.isNaN(value) ? MISSING : (words?.[value] ?? formatValue(value, unit))),
  };
}
