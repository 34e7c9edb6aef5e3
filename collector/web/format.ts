import { formatDuration } from "../../shared/duration.ts";
import type { FactValue } from "../../shared/facts/fact.ts";
import type { Labels } from "../../shared/node.ts";

export const MISSING = "–";

const suffixes: Record<string, string> = { "1/s": "/s", celsius: " °C", watts: " W", rpm: " rpm" };

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const dayOfYear = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export function formatNumber(value: number): string {
  return (Math.abs(value) >= 100 ? whole : significant).format(value);
}

export function formatBytes(bytes: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, Math.abs(bytes))) / 10));
  return `${formatNumber(bytes / 1024 ** power)} ${units[power]}`;
}

/** A value in one of the facts' units. */
export function formatValue(value: FactValue | null | undefined, unit = ""): string {
  if (typeof value !== "number") return String(value ?? MISSING);
  if (unit === "percent") return `${value < 9.95 && value !== 0 ? value.toFixed(1) : Math.round(value)}%`;
  if (unit === "bytes") return formatBytes(value);
  if (unit === "bytes/s") return `${formatBytes(value)}/s`;
  if (unit !== "seconds") return `${formatNumber(value)}${suffixes[unit] ?? ""}`;
  if (value >= 60) return formatDuration(value * 1000);
  return Math.abs(value) < 1 ? `${formatNumber(value * 1000)} ms` : `${formatNumber(value)} s`;
}

/** The time of day, with the date unless it is that of `today`. */
export function formatTime(time: number, today: number): string {
  const sameDay = new Date(time).toDateString() === new Date(today).toDateString();
  const date = new Date(time).getFullYear() === new Date(today).getFullYear() ? day : dayOfYear;
  return `${sameDay ? "" : `${date.format(time)}, `}${clock.format(time)}`;
}

export function formatLabels(labels: Labels): string {
  return Object.entries(labels)
    .map((pair) => pair.join("="))
    .join(" ");
}

/** The first few names, and how many more there are. */
export function someOf(names: readonly string[], most = 6): string {
  const rest = names.length - most;
  return rest > 1 ? `${names.slice(0, most).join(", ")} and ${whole.format(rest)} more` : names.join(", ");
}

export function counted(count: number, noun: string): string {
  return `${whole.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}
