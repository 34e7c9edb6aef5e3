import type { NodeId } from "../../shared/node.ts";
import type { Fleet } from "../fleet/fleet.ts";
import type { History } from "../history/history.ts";
import { isReporting } from "../metrics/node-points.ts";
import type { Cursor } from "./cursor.ts";
import type { Ledger, Span } from "./ledger.ts";
import type { NodeKeys } from "./node-keys.ts";
import { OpenSeries } from "./open-series.ts";
import type { Outbox } from "./outbox.ts";
import type { Pick, Thinning } from "./picks.ts";
import type { Kind, Task } from "./plan.ts";
import { firstFrame, isGap, readBack } from "./read-back.ts";
import { encodeLabels, type WriteRequest } from "./write-request.ts";

/** A node is `stopping` both while it still reports and for long after its last frame. */
const LAST_WORDS_MS = 5000;

export interface CourierParts {
  fleet: Fleet;
  history: History;
  ledger: Ledger;
  outbox: Outbox;
  keys: NodeKeys;
  thinning: Thinning;
}

/** Carries out one node's part of a round: finds the readings, hands them to the outbox and moves the cursor. */
export class Courier {
  readonly #parts: CourierParts;
  /** With the name that they were sent under. */
  readonly #open = new Map<NodeId, { name: string; series: OpenSeries }>();

  constructor(parts: CourierParts) {
    this.#parts = parts;
  }

  async send(task: Task): Promise<void> {
    const { fleet, outbox } = this.#parts;
    const { cursor, node, kind, from, until } = task;
    const { live } = cursor;
    const { picks, next } = live ? { picks: live.take(from, until), next: until } : await this.#fromHistory(task);
    const name = fleet.get(node)?.name;
    const write = (request: WriteRequest): void => {
      if (name === undefined) return;
      const series = kind === "repeat" ? this.#newSeries(node, name) : this.#seriesOf(request, task, name);
      series.write(request, picks, Math.min(until, next));
    };
    await outbox.add(kind, write, () => {
      cursor.advance(next);
      if (kind !== "repeat") cursor.marks.tried = cursor.marks.done;
    });
  }

  /** Readings that came after later ones had gone. Only some stores take them. */
  async sendLate(span: Span, sent: () => void): Promise<void> {
    const { fleet, history, thinning, outbox } = this.#parts;
    const { picks } = await readBack(history, thinning, span);
    const name = fleet.get(span.node)?.name;
    const write = (request: WriteRequest): void => {
      if (name !== undefined) this.#newSeries(span.node, name).write(request, picks, span.from);
    };
    await outbox.add("old", write, sent);
  }

  /** Whether the store takes series of the node to go on, though it is gone, or away with nothing left to send. */
  hasEnded({ node, idle, marks }: Cursor, now: number): boolean {
    if (!this.#open.has(node)) return false;
    const known = this.#parts.fleet.get(node);
    if (!known || !idle) return !known;
    return known.state === "stopping" ? now - marks.done > LAST_WORDS_MS : !isReporting(known);
  }

  async end(cursor: Cursor, kind: Kind): Promise<void> {
    const { node, marks } = cursor;
    const { series } = this.#open.get(node)!;
    const time = marks.done;
    this.#open.delete(node);
    const sent = (): void => cursor.advance((marks.tried = time + 1));
    await this.#parts.outbox.add(kind, (request) => series.endAll(request, time), sent);
  }

  async #fromHistory(task: Task): Promise<{ picks: Pick[]; next: number }> {
    const { history, thinning, ledger } = this.#parts;
    const { cursor, kind, node, from, until } = task;
    const { picks, last, gaps } = await readBack(history, thinning, task);
    const later =
      last === undefined ? await firstFrame(history, { node, from: until, until: Number.MAX_SAFE_INTEGER }) : undefined;
    if (kind === "repeat") return { picks, next: Math.min(later ?? until, cursor.marks.done) };

    // The cursor passes only what is known to be empty, and a node that has just come back may yet fill a gap.
    const afterLast = last === undefined ? from : last + 1;
    let next = afterLast;
    if (cursor.disturbances === task.disturbances) {
      next = later ?? (cursor.run && cursor.run.last >= until ? until : afterLast);
      cursor.drained = next === from;
    }
    const tail = { node, from: afterLast, until: next };
    for (const gap of isGap(tail, thinning) ? [...gaps, tail] : gaps) ledger.passedOver(gap);
    return { picks, next };
  }

  /** A new name makes new series, so those under the old one end. */
  #seriesOf(request: WriteRequest, { node, from }: Span, name: string): OpenSeries {
    const known = this.#open.get(node);
    if (known?.name === name) return known.series;
    known?.series.endAll(request, from);
    const series = this.#newSeries(node, name);
    this.#open.set(node, { name, series });
    return series;
  }

  #newSeries(node: NodeId, instance: string): OpenSeries {
    const { keys, thinning } = this.#parts;
    return new OpenSeries(encodeLabels({ instance, instance_id: keys.of(node) }), thinning.resolutionMs);
  }
}
