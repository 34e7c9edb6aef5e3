import type { Size } from "../../shared/deployments/notes.ts";
import type { DeploymentSettings } from "./config.ts";

const MIB = 1024 ** 2;
const MARGIN_PERCENT = 15;
/** A request stays until the recommendation is further from it than this, or replicas would be replaced for noise. */
const TOLERANCE = 0.1;
const LEAST: Size = { cpu: 0.01, memory: 16 * MIB };
export const RESOURCES = ["cpu", "memory"] as const;

/** What ready replicas have used of one resource: a value for each replica and step, and the time that they cover. */
export interface Use {
  values: readonly number[];
  coveredMs: number;
}

const withMargin = (units: number): number => Math.ceil((Math.round(units * 1000) * (100 + MARGIN_PERCENT)) / 100_000);

/** CPU can wait through a peak, so it goes by the 90th percentile. Memory cannot. 0 is too little history. */
export function recommend(use: Record<keyof Size, Use>, { vertical }: DeploymentSettings, largestNode: Size): Size {
  const size = { cpu: 0, memory: 0 };
  for (const key of RESOURCES) {
    const { values, coveredMs } = use[key];
    if (values.length === 0 || coveredMs < vertical.after) continue;
    const sorted = Float64Array.from(values).sort();
    const wanted =
      key === "cpu"
        ? withMargin(sorted[Math.ceil((sorted.length * 9) / 10) - 1]! * 1000) / 1000
        : withMargin(sorted.at(-1)! / MIB) * MIB;
    const least = vertical.min[key] || LEAST[key];
    size[key] = Math.min(Math.max(wanted, least), vertical.max[key] || Infinity, largestNode[key] || Infinity);
  }
  return size;
}

/** A resource that sets the count keeps its request: each scaler would otherwise undo what the other did. */
export function isResized({ vertical, scale }: DeploymentSettings, key: keyof Size): boolean {
  return vertical.mode !== "off" && !(key === "cpu" ? scale?.targetCpuPercent : scale?.targetMemoryPercent);
}

/** The requests of new replicas, given those in force. */
export function requestsFor(settings: DeploymentSettings, inForce: Size, recommended: Size): Size {
  const pick = (key: keyof Size): number => {
    if (!isResized(settings, key)) return settings.requests[key];
    const isFar = Math.abs(recommended[key] - inForce[key]) > TOLERANCE * inForce[key];
    return recommended[key] > 0 && isFar ? recommended[key] : inForce[key];
  };
  return { cpu: pick("cpu"), memory: pick("memory") };
}

/** A limit grows in proportion to its request. It never shrinks, since a quiet week is no reason to kill a replica. */
export function limitsFor({ requests, limits }: DeploymentSettings, actual: Size): Size {
  const grown = (key: keyof Size): number => limits[key] * Math.max(1, requests[key] && actual[key] / requests[key]);
  return { cpu: grown("cpu"), memory: Math.round(grown("memory")) };
}

export function describeSize({ cpu, memory }: Size): string {
  const parts = [cpu > 0 && `${cpu} cores`, memory > 0 && `${Math.round(memory / MIB)} MiB`];
  return parts.filter(Boolean).join(" and ") || "nothing";
}
