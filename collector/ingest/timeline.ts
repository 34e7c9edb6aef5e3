import type { Frame } from "../../shared/wire/generated/wire.js";
import type { NodeRecord } from "../fleet/record.ts";
import { REGROUP_MS } from "../tree/watch.ts";

/** A frame that was held up for longer than this goes into history, but rules never see it. */
export const PROMPT_MS = 3000;
const MOST_LAGGING_FRAMES = 30;
/** Frames that are too late to be heartbeats, and come for longer than this, are not just what a cut link had left. */
const LONGEST_BURST_MS = 1500;
/** Two quartz clocks part by less than this share of the time that passes. */
const DRIFT = 2e-4;
/** A run's offset is kept while it is this close, so that its samples stay evenly spaced from session to session. */
const OFFSET_TOLERANCE_MS = 250;
const RUNS_KEPT = 4;
const DAY_MS = 86_400_000;

type Stamped = Pick<Frame, "boot" | "time" | "wall">;

/**
 * Relates one run's steady clock to the collector's clocks, whatever either wall clock says. The frame that arrived
 * quickest gives the best estimate, and how much slower any other was is its lag.
 */
export class Timeline {
  readonly #boot: number;
  readonly #record: NodeRecord;
  /** The collector's monotonic clock less the agent's steady clock. */
  #base = NaN;
  #measuredAt = NaN;
  /** The agent's steady clock less its wall clock, at the last keyframe. */
  #steadyLessWall = 0;
  /** How many frames in a row were held up on their way. */
  #lagging = 0;
  #tooLateSince: number | undefined;

  constructor(record: NodeRecord, boot: number, time: number, now: number) {
    this.#record = record;
    this.#boot = boot;
    this.#base = now - time;
    this.#measuredAt = now;
  }

  /** Takes in a frame's time, and gives its lag. */
  observe({ time, wall }: Stamped, now: number): number {
    this.#base = Math.min(this.#base + (now - this.#measuredAt) * DRIFT, now - time);
    this.#measuredAt = now;
    if (wall !== 0) this.#steadyLessWall = time - wall;
    const lagMs = now - time - this.#base;
    this.#lagging = lagMs > PROMPT_MS ? this.#lagging + 1 : 0;
    this.#tooLateSince = lagMs > REGROUP_MS ? (this.#tooLateSince ?? now) : undefined;
    return lagMs;
  }

  /** The agent's clock seems to have stood still, as in a paused guest. A new session measures the clocks again. */
  get isDoubtful(): boolean {
    const tooLateMs = this.#measuredAt - (this.#tooLateSince ?? this.#measuredAt);
    return this.#lagging > MOST_LAGGING_FRAMES || tooLateMs > LONGEST_BURST_MS;
  }

  /** The agent's steady clock at this monotonic time, or a little less. */
  agentTime(now: number): number {
    return now - this.#base;
  }

  /** What turns this run's times into Unix ms. `changed` is called when the record needs saving. */
  offsetMs(now: number, wallNow: number, changed: () => void): number {
    const record = this.#record;
    const measured = Math.round(this.#base + wallNow - now);
    const kept = record.runs.find(({ boot }) => boot === this.#boot)?.offsetMs;
    if (kept !== undefined && Math.abs(measured - kept) <= OFFSET_TOLERANCE_MS) return kept;
    const others = record.runs.filter(({ boot }) => boot !== this.#boot);
    record.runs = [{ boot: this.#boot, offsetMs: measured }, ...others].slice(0, RUNS_KEPT);
    changed();
    return measured;
  }

  /** For a replayed segment. A run that the collector never met is placed by its wall clock and today's skew. */
  offsetOf(keyframe: Stamped, last: Stamped, wallNow: number): number {
    const offsetOfRun = (boot: number): number | undefined =>
      this.#record.runs.find((run) => run.boot === boot)?.offsetMs;
    const skewed = keyframe.wall - keyframe.time + this.#steadyLessWall + (offsetOfRun(this.#boot) ?? 0);
    const known = offsetOfRun(keyframe.boot);
    // What lies in the future would never expire.
    return known !== undefined && last.time + known < wallNow + DAY_MS ? known : Math.min(skewed, wallNow - last.time);
  }
}
