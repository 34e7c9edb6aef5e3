import { formatDuration } from "../../shared/duration.ts";
import { withoutRepeats, type Log } from "../../shared/log.ts";
import type { ProbeHealth } from "../../shared/node.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Sample } from "../../shared/series.ts";
import { Baseline } from "./baseline.ts";
import { NOTHING, type Probe, type Reading } from "./probe.ts";
import { SeriesBudget } from "./series-budget.ts";

/** A tick that comes this much early still counts. */
const JITTER_MS = 40;
const LEAST_PATIENCE_MS = 10_000;
const LONGEST_DETAIL = 500;

interface Slot {
  readonly probe: Probe;
  readonly baseline: Baseline;
  dueAt: number;
  /** The probe has reported a change that no read has started since. */
  changed: boolean;
  /** A read under way. It is `stale` once its result would no longer speak for the time it began. */
  running: { stale: boolean } | undefined;
  startedAt: number;
  /** A reading that waits for the next `collect`. */
  finished: Reading | undefined;
  health: ProbeHealth | undefined;
  /** It was replaced or removed, so what its last read brings no longer counts. */
  retired: boolean;
}

/** Runs each probe at its own period, and keeps a probe that throws or hangs from costing the others anything. */
export class ProbeRunner {
  /** Of each probe that has run. It stays the same array until something changes. */
  health: readonly ProbeHealth[] = [];
  readonly budget = new SeriesBudget();
  #slots: Slot[] = [];
  readonly #log: Log;
  readonly #onChange: () => void;
  #announcement: "none" | "queued" | "running" = "none";
  #closed = false;

  constructor(probes: Probe[], log: Log, onChange: () => void) {
    this.#log = withoutRepeats(log);
    this.#onChange = onChange;
    this.put(probes);
  }

  /**
   * Adds probes, which first run at the next tick. One that has the name of another takes its place: the old one is
   * closed, and series that both have keep their rates.
   */
  put(probes: readonly Probe[]): void {
    for (const probe of probes) {
      const old = this.#slots.find((slot) => slot.probe.name === probe.name);
      if (old?.probe === probe) continue;
      if (old) this.#retire(old);
      const slot: Slot = {
        probe,
        baseline: old?.baseline ?? new Baseline(),
        dueAt: -Infinity,
        changed: false,
        running: undefined,
        startedAt: 0,
        finished: undefined,
        health: old?.health,
        retired: false,
      };
      this.#slots = old ? this.#slots.map((each) => (each === old ? slot : each)) : [...this.#slots, slot];
      const changed = (): void => {
        slot.changed = true;
        if (!slot.running && !slot.retired) this.#announce();
      };
      if (this.#closed) this.#retire(slot);
      else this.#guard(slot, () => probe.watch?.(changed));
    }
  }

  /** Closes the probes of these names, and forgets their health. */
  remove(names: readonly string[]): void {
    for (const slot of this.#slots.filter(({ probe }) => names.includes(probe.name))) {
      this.#retire(slot);
      this.#forget(slot);
    }
    this.#slots = this.#slots.filter(({ retired }) => !retired);
  }

  /** The samples of the probes that are due or have finished since the last call, at most one each. It never waits. */
  collect(now: number): readonly Sample[] {
    const samples: Sample[] = [];
    if (this.#closed) return samples;
    const isTick = this.#announcement !== "running";
    for (let index = 0; index < this.#slots.length; index++) {
      const slot = this.#slots[index]!;
      if (slot.running) {
        this.#checkOnRunning(slot, slot.running, now);
        continue;
      }
      const delivered = this.#deliver(slot, samples);
      const isDue = isTick && now >= slot.dueAt - JITTER_MS;
      if (isDue) {
        // Stay on the grid, but never make up for missed runs with a burst.
        const { periodMs } = slot.probe;
        slot.dueAt = now - slot.dueAt > periodMs / 2 ? now + periodMs : slot.dueAt + periodMs;
      }
      if (!isDue && !slot.changed) continue;
      this.#start(slot, now);
      if (!delivered) this.#deliver(slot, samples);
      else if (slot.finished) this.#announce();
    }
    return samples;
  }

  /** Moves each probe's grid along with the ticks', so that no tick comes too soon for its probes. */
  postpone(ms: number): void {
    for (const slot of this.#slots) slot.dueAt += ms;
  }

  /** Forgets every baseline, so that no rate spans a suspend. */
  reset(): void {
    for (const slot of this.#slots) {
      slot.baseline.forget();
      slot.dueAt = -Infinity;
      slot.finished = undefined;
      if (slot.running) slot.running.stale = true;
    }
  }

  close(): void {
    for (const slot of this.#slots) this.#retire(slot);
    this.#closed = true;
  }

  #retire(slot: Slot): void {
    if (!slot.retired) this.#guard(slot, () => slot.probe.close?.());
    slot.retired = true;
  }

  /** Without a health, the collector takes the node not to have the probe at all. */
  #forget(slot: Slot): void {
    if (!slot.health) return;
    slot.health = undefined;
    slot.baseline.forget();
    this.budget.release(slot.probe.name);
    this.health = this.#slots.flatMap(({ health }) => health ?? []);
  }

  #start(slot: Slot, now: number): void {
    const isUrgent = slot.changed;
    slot.changed = false;
    slot.startedAt = now;
    try {
      const result = slot.probe.read();
      if (result instanceof Promise) void this.#await(slot, result, isUrgent);
      else slot.finished = result;
    } catch (error) {
      this.#record(slot, "error", messageOf(error));
    }
  }

  async #await(slot: Slot, result: Promise<Reading>, isUrgent: boolean): Promise<void> {
    const running = (slot.running = { stale: false });
    try {
      const reading = await result;
      if (!running.stale) slot.finished = reading;
    } catch (error) {
      this.#record(slot, "error", messageOf(error));
    }
    slot.running = undefined;
    if ((isUrgent || slot.changed) && !slot.retired) this.#announce();
  }

  /** A probe that hangs is not started again until it returns, so its reads cannot pile up. */
  #checkOnRunning(slot: Slot, running: { stale: boolean }, now: number): void {
    const patienceMs = Math.max(LEAST_PATIENCE_MS, 2 * slot.probe.periodMs);
    if (now - slot.startedAt < patienceMs) return;
    running.stale = true;
    this.#record(slot, "error", `it has not answered for over ${formatDuration(patienceMs)}`);
  }

  #deliver(slot: Slot, samples: Sample[]): boolean {
    const reading = slot.finished;
    if (!reading) return false;
    slot.finished = undefined;
    if (reading === NOTHING) {
      this.#forget(slot);
      return false;
    }
    try {
      this.budget.claim(slot.probe.name, reading.values.length);
      samples.push(slot.baseline.advance(reading, slot.startedAt));
      this.#record(slot, reading.failure === undefined ? "ok" : "failure", reading.failure ?? "");
      return true;
    } catch (error) {
      this.#record(slot, "error", messageOf(error));
      return false;
    }
  }

  /** Calls `onChange` outside the present call stack, which may be that of `collect` or of the constructor. */
  #announce(): void {
    if (this.#announcement === "queued") return;
    this.#announcement = "queued";
    queueMicrotask(() => {
      this.#announcement = "running";
      try {
        if (!this.#closed) this.#onChange();
      } finally {
        if (this.#announcement === "running") this.#announcement = "none";
      }
    });
  }

  #guard(slot: Slot, act: () => void): void {
    try {
      act();
    } catch (error) {
      this.#record(slot, "error", messageOf(error));
    }
  }

  #record(slot: Slot, status: ProbeHealth["status"], fullDetail: string): void {
    const before = slot.health;
    const detail = fullDetail.slice(0, LONGEST_DETAIL);
    if (slot.retired || (before?.status === status && before.detail === detail)) return;
    const probe = slot.probe.name;
    slot.health = { probe, status, detail };
    this.health = this.#slots.flatMap(({ health }) => health ?? []);
    if (status === "error") this.#log.error(`the ${probe} probe cannot read: ${detail}`);
    else if (status === "failure") this.#log.warn(`the ${probe} probe reports: ${detail}`);
    else if (before) this.#log.info(`the ${probe} probe is ok again`);
  }
}
