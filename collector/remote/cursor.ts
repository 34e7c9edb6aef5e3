import type { NodeId } from "../../shared/node.ts";
import type { Sample } from "../../shared/series.ts";
import type { Marks } from "./ledger.ts";
import { LiveRun, type Thinning } from "./picks.ts";

/** An agent that is back after a break asks to replay within this, and again after each of its turns. */
const SETTLE_MS = 3000;
/** A node whose frames break again and again is sent at least this often. */
const LONGEST_SETTLING_MS = 30_000;
/** A replay that takes longer no longer keeps the other nodes from going ahead. */
const LONGEST_HOLD_MS = 3_600_000;

/** Where remote write stands in one node's readings. Times named `now` are by the monotonic clock. */
export class Cursor {
  readonly node: NodeId;
  readonly marks: Marks;
  /** The next time to send. It is before `marks.done` while readings are being repeated. */
  at: number;
  /** History has nothing from `at` on. */
  drained = false;
  run: LiveRun | undefined;
  /** Counts the signs that history may gain readings which did not come live. */
  disturbances = 0;
  /** What becomes `marks.safe` next. */
  #staged: number;
  #waitingSince: number | undefined;
  #settledAt: number;

  /** A node that has not been heard by `awaitedUntil` is taken to be away. */
  constructor(node: NodeId, marks: Marks, awaitedUntil: number) {
    this.node = node;
    this.marks = marks;
    this.at = this.#staged = marks.safe;
    this.#settledAt = awaitedUntil;
  }

  /** The live run, if it holds all that is still to be sent. */
  get live(): LiveRun | undefined {
    return this.run && this.at >= this.run.since ? this.run : undefined;
  }

  get idle(): boolean {
    return this.drained || (this.live !== undefined && this.at > this.live.last);
  }

  heard(thinning: Thinning, time: number, samples: readonly Sample[], now: number): void {
    if (!this.run?.follows(time)) {
      this.run = new LiveRun(thinning, time);
      this.#disturb(now);
    }
    this.drained = false;
    this.run.add(time, samples);
  }

  /** History has stored frames from `start` to `end`. It says whether they may be news. */
  stored(start: number, end: number, now: number): boolean {
    if (this.run && start >= this.run.began && end <= this.run.last) return false;
    if (this.run && end > this.run.last) this.run = undefined;
    this.disturbances++;
    this.#waitingSince ??= now;
    this.#settledAt = now + SETTLE_MS;
    this.drained = false;
    return true;
  }

  /**
   * Whether to hold back, because older readings may yet be replayed, and most stores take a series only in order.
   * `holding` also keeps the rest of the fleet from getting far ahead.
   */
  waits(replaying: boolean, now: number): "holding" | "aside" | undefined {
    if (this.live || (!replaying && now >= this.#settledAt)) return (this.#waitingSince = undefined);
    return now - (this.#waitingSince ??= now) < LONGEST_HOLD_MS ? "holding" : "aside";
  }

  advance(to: number): void {
    this.at = to;
    if (to >= this.marks.done) this.marks.done = to;
  }

  /** Call it at intervals in which a store surely gets what it has taken onto its disk. */
  age(): void {
    this.marks.safe = this.#staged;
    this.#staged = this.at;
  }

  /** Goes back to what the store has for certain. */
  rewind(): void {
    if (this.at > this.marks.safe) this.drained = false;
    this.at = this.#staged = this.marks.safe;
  }

  /** After the clock was set back a long way. Nothing would be sent until it had caught up. */
  restartAt(time: number): void {
    this.at = this.#staged = this.marks.safe = this.marks.done = this.marks.tried = time;
  }

  #disturb(now: number): void {
    this.disturbances++;
    this.#settledAt = Math.min(now + SETTLE_MS, (this.#waitingSince ??= now) + LONGEST_SETTLING_MS);
  }
}
