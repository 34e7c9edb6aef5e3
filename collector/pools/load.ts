import type { Pin, Resources, RunningWork, Standing, Survey, Work } from "../workloads/workload.ts";

/** A node whose requests reach this share of its cores or memory stays on. */
export const BUSY_SHARE = 0.5;
/** Sums of requests such as 0.1 are not exact. */
export const ROUNDING = 1e-9;

/** What one manager last said. `by` stands for that manager. */
export interface Sight {
  by: object;
  readonly survey: Survey;
}

/** Work, with the manager whose nodes it is confined to. */
export interface Waiting {
  work: Work;
  sight: Sight;
}

/** A node's standing with all of its managers together. */
export interface Load {
  parts: { sight: Sight; standing: Standing }[];
  capacity: Resources;
  requested: Resources;
  /** The larger of its requested shares of cores and memory. */
  share: number;
  /** `unsized` if the size of any of it is unknown. */
  work: "none" | "sized" | "unsized";
  /** One that is no budget, if there is such. */
  pin: Pin | undefined;
  /** `on` if any manager says so. */
  wants: Standing["wants"];
}

export function addRequests(sum: Record<string, number>, work: readonly RunningWork[]): void {
  for (const { requests, count = 1 } of work) {
    for (const key in requests) sum[key] = (sum[key] ?? 0) + count * requests[key]!;
  }
}

function leastOf(one: Resources | undefined, other: Resources): Resources {
  if (!one) return other;
  const least = { ...one };
  for (const key in other) least[key] = Math.min(other[key]!, one[key] ?? Infinity);
  return least;
}

const firmer = (one: Pin | undefined, other: Pin | undefined): Pin | undefined =>
  other && (!one || (one.code === "budget" && other.code !== "budget")) ? other : one;

/** `size` is the node's own, for managers that give no capacity. Memory that is not known sets no limit. */
export function loadOf(node: string, size: Resources, sights: readonly Sight[]): Load | undefined {
  const parts: Load["parts"] = [];
  const requested: Record<string, number> = {};
  let capacity: Resources | undefined;
  let work: Load["work"] = "none";
  let pin: Load["pin"];
  let wants: Load["wants"];
  for (const sight of sights) {
    const standing = sight.survey.nodes.get(node);
    if (!standing) continue;
    parts.push({ sight, standing });
    capacity = leastOf(capacity, standing.capacity ?? { cpu: size.cpu!, memory: size.memory ?? Infinity });
    addRequests(requested, standing.work);
    pin = firmer(pin, standing.pin);
    for (const each of standing.work) {
      pin = firmer(pin, each.pin);
      if (work !== "unsized") work = each.requests || each.expendable ? "sized" : "unsized";
    }
    if (wants?.power !== "on") wants = standing.wants ?? wants;
  }
  if (!capacity) return undefined;
  const shareOf = (key: string): number => (requested[key] ? requested[key] / (capacity[key] ?? 0) : 0);
  return { parts, capacity, requested, share: Math.max(shareOf("cpu"), shareOf("memory")), work, pin, wants };
}

export function isBusy({ share }: Load): boolean {
  return share >= BUSY_SHARE - ROUNDING;
}

export function waitingIn(pool: string, sights: readonly Sight[]): Waiting[] {
  return sights.flatMap((sight) =>
    sight.survey.waiting.filter((work) => (work.pool ?? pool) === pool).map((work) => ({ work, sight })),
  );
}
