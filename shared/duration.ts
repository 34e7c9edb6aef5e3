import { Refusal } from "./refusal.ts";

const unitMs = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

export const DURATION_PATTERN = /^(?:\d+(?:\.\d+)?(?:ms|[smhd]))+$/;
export const DURATION_HINT = "write a number and a unit, such as 250ms, 10s, 5m, 1h30m or 7d";
const LONGEST_MS = 36_500 * unitMs.d;

/** Milliseconds in a duration such as `1h30m`. */
export function parseDuration(text: string): number {
  if (!DURATION_PATTERN.test(text)) throw new Refusal(`"${text.slice(0, 60)}" is not a duration: ${DURATION_HINT}`);
  let total = 0;
  for (const [, amount, unit] of text.matchAll(/([\d.]+)([a-z]+)/g)) {
    total += Number(amount) * unitMs[unit as keyof typeof unitMs];
  }
  if (total > LONGEST_MS) throw new Refusal(`"${text.slice(0, 60)}" is longer than the limit of 100 years`);
  return Math.round(total);
}

/** A duration in its two largest units, such as `1h30m`. */
export function formatDuration(ms: number): string {
  let rest = ms < 1000 ? Math.max(0, Math.round(ms)) : Math.round(ms / 1000) * 1000;
  const parts: string[] = [];
  for (const [unit, size] of Object.entries(unitMs)) {
    const amount = Math.floor(rest / size);
    rest -= amount * size;
    if (amount > 0 || parts.length > 0) parts.push(amount > 0 ? `${amount}${unit}` : "");
  }
  return parts.slice(0, 2).join("") || "0s";
}
