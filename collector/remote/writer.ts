import { setTimeout as sleep } from "node:timers/promises";
import { withoutRepeats } from "../../shared/log.ts";
import type { NodeId } from "../../shared/node.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { Core } from "../core.ts";
import { nextTurn, turnIsOver } from "../history/turns.ts";
import { Courier, type CourierParts } from "./courier.ts";
import { Cursor } from "./cursor.ts";
import type { Progress } from "./ledger.ts";
import { kindAt, planRound } from "./plan.ts";
import type { Sender } from "./sender.ts";

const LONGEST_PAUSE_MS = 5000;
/** A frame usually arrives within this. One that does not goes with the next round. */
const TRANSIT_MS = 1500;
/** The time that agents get to find a collector that has restarted. */
const RECONNECT_MS = 20_000;
/** VictoriaMetrics acknowledges from memory, and writes to its disk some seconds later. */
const VOLATILE_MS = 15_000;
const CLOCK_STEP_MS = 60_000;
const LATE_PER_ROUND = 50;

/** The clocks, which tests set. */
export interface Clock {
  wall(): number;
  steady(): number;
}

export interface WriterParts extends CourierParts {
  core: Core;
  sender: Sender;
  clock: Clock;
  isReplaying(node: NodeId): boolean;
}

/** Streams every node's readings to the store in rounds, each node's in order of time. */
export class RemoteWriter {
  readonly #parts: WriterParts;
  readonly #courier: Courier;
  readonly #progress: Progress;
  readonly #cursors = new Map<NodeId, Cursor>();
  readonly #awaitedUntil: number;
  readonly #everyMs: number;
  #agedAt: number;

  constructor(parts: WriterParts) {
    const { fleet, history, ledger, thinning, clock } = (this.#parts = parts);
    this.#courier = new Courier(parts);
    this.#progress = ledger.load(clock.wall());
    this.#agedAt = clock.steady();
    this.#awaitedUntil = clock.steady() + RECONNECT_MS;
    this.#everyMs = Math.min(thinning.resolutionMs, LONGEST_PAUSE_MS);
    for (const node of this.#progress.marks.keys()) if (!fleet.get(node)) this.#progress.marks.delete(node);
    for (const { id } of fleet.all()) this.#cursorOf(id);
    ledger.save(this.#progress);
    fleet.on("samples", ({ id }, samples, time) => {
      this.#cursorOf(id).heard(thinning, Math.round(time), samples, clock.steady());
    });
    history.on("stored", (node, start, end) => {
      if (!fleet.get(node) || !this.#cursorOf(node).stored(start, end, clock.steady())) return;
      ledger.filled({ node, from: start, until: end + 1 });
    });
  }

  /** How far the stream is behind the present, while any node has readings to send. */
  get backlogMs(): number {
    const busy = [...this.#cursors.values()].some(({ idle }) => !idle);
    return busy ? Math.max(0, this.#parts.clock.wall() - this.#progress.front) : 0;
  }

  async run(signal: AbortSignal): Promise<void> {
    const log = withoutRepeats(this.#parts.core.log);
    while (!signal.aborted) {
      const more = await this.round().catch((error: unknown) => {
        if (!signal.aborted) log.error(`a round of remote write failed: ${messageOf(error)}`);
        return false;
      });
      const pauseMs = more ? 10 : this.#everyMs - ((this.#parts.clock.wall() - TRANSIT_MS) % this.#everyMs) + 5;
      await sleep(pauseMs, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  /** Sends what is due, and says whether more is. */
  async round(): Promise<boolean> {
    const { core, ledger, sender, outbox, clock, thinning } = this.#parts;
    await sender.admitted();
    const [wall, now, progress] = [clock.wall(), clock.steady(), this.#progress];
    this.#prepare(wall);
    const { tasks, more } = planRound(this.#cursors.values(), {
      resolutionMs: thinning.resolutionMs,
      cut: Math.floor((wall - TRANSIT_MS) / this.#everyMs) * this.#everyMs,
      front: progress.front,
      // With a full disk no replay gets its turn.
      waits: (cursor) => cursor.waits(this.#parts.isReplaying(cursor.node) && !core.database.fault, now),
    });
    for (const { cursor, until } of tasks) cursor.marks.tried = Math.max(cursor.marks.tried, until);
    if (tasks.length > 0) ledger.save(progress);
    const late = core.database.fault ? [] : ledger.late(LATE_PER_ROUND);
    try {
      for (const task of tasks.sort((a, b) => Number(a.kind === "fresh") - Number(b.kind === "fresh"))) {
        await this.#courier.send(task);
        if (turnIsOver()) await nextTurn();
      }
      for (const span of late) await this.#courier.sendLate(span, () => ledger.sentLate(span.id));
    } finally {
      await outbox.drain();
    }
    for (const { cursor, until } of tasks) progress.front = Math.max(progress.front, Math.min(until, cursor.at));
    await this.#endSeries();
    if (!sender.interrupted && tasks.length > 0 && clock.steady() - this.#agedAt >= VOLATILE_MS) {
      this.#agedAt = clock.steady();
      for (const cursor of this.#cursors.values()) cursor.age();
    }
    return more || late.length === LATE_PER_ROUND;
  }

  /** Call it once `run` has ended. A store that was well to the last needs nothing repeated at the next start. */
  close(): void {
    const { sender, ledger } = this.#parts;
    if (!sender.interrupted) for (const { marks, at } of this.#cursors.values()) marks.safe = at;
    ledger.save(this.#progress);
  }

  #prepare(wall: number): void {
    const { sender, clock } = this.#parts;
    const progress = this.#progress;
    if (sender.interrupted) this.#agedAt = clock.steady();
    for (const cursor of this.#cursors.values()) {
      if (sender.interrupted) cursor.rewind();
      if (cursor.marks.tried > wall + CLOCK_STEP_MS) cursor.restartAt(wall);
    }
    sender.interrupted = false;
    progress.began = Math.min(progress.began, wall);
    progress.front = Math.min(progress.front, wall);
  }

  async #endSeries(): Promise<void> {
    const { fleet, ledger, outbox, clock } = this.#parts;
    for (const cursor of this.#cursors.values()) {
      if (this.#courier.hasEnded(cursor, clock.wall()))
        await this.#courier.end(cursor, kindAt(cursor, this.#progress.front));
      if (turnIsOver()) await nextTurn();
      if (fleet.get(cursor.node)) continue;
      this.#cursors.delete(cursor.node);
      this.#progress.marks.delete(cursor.node);
      ledger.forget(cursor.node);
    }
    await outbox.drain();
  }

  #cursorOf(node: NodeId): Cursor {
    let cursor = this.#cursors.get(node);
    if (!cursor) {
      const { began, marks } = this.#progress;
      if (!marks.has(node)) marks.set(node, { safe: began, done: began, tried: began });
      this.#cursors.set(node, (cursor = new Cursor(node, marks.get(node)!, this.#awaitedUntil)));
    }
    return cursor;
  }
}
