import type { Footprint } from "../../shared/footprint.ts";
import { NodeMap } from "../../shared/node-map.ts";
import type { NodeId } from "../../shared/node.ts";
import { MOST_REPLAYED_SEGMENTS } from "../../shared/wire/protocol.ts";
import type { SegmentSpan } from "../../shared/wire/segment.ts";
import type { ReceivedSegment } from "../history/segment.ts";
import { PagedBytes } from "./paged-bytes.ts";

/** How many segments one turn of the event loop stores at most. */
export const STORED_PER_TURN = 16;
/** It takes no further one after this long, as with large machines' segments or during a garbage collection. */
export const STORE_TURN_MS = 25;
/** The time left to other work between two turns, while `hasMore`. */
export const STORE_PAUSE_MS = 25;
/** Live segments wait until they fill a turn, or this long, since one commit costs as much as storing several. */
const GATHER_MS = 2000;
/** Segments that have been asked for or are waiting to be stored. */
const MOST_UNDERWAY = 80;
const REPLAY_TURN_MS = 10_000;
const DISK_RETRY_MS = 5000;
const HELD_PER_NODE = 2;
/** Past this many waiting to be stored, new segments are refused, and their agents spool them. */
const MOST_CLOSED = 50_000;
const MOST_SEGMENT_BYTES = 6 * 1024 * 1024;

export type IntakeEffect =
  /** `stored` is empty if the disk failed. The agent then keeps its copy, and still knows that it is being heard. */
  { type: "acknowledge"; node: NodeId; stored: SegmentSpan[] } | { type: "mayReplay"; node: NodeId };

interface KeptSegment extends Omit<ReceivedSegment, "bytes"> {
  last: number;
  readonly pages: PagedBytes;
}

/**
 * Gathers frames into segments, stores them, and only then acknowledges them. Live segments go first. Agents with a
 * backlog take turns, and turns are given only as the last ones reach the disk, so a replay never outruns the store.
 */
export class Intake {
  readonly #store: (segments: Iterable<ReceivedSegment>) => boolean;
  readonly #open = new NodeMap<KeptSegment>();
  readonly #live: KeptSegment[] = [];
  /** The latest live segments that the disk refused. Their agent has them only in memory, and may die. */
  readonly #held = new Map<NodeId, KeptSegment[]>();
  readonly #replayed: KeptSegment[] = [];
  /** With how many segments each would send. */
  readonly #waiting = new Map<NodeId, number>();
  readonly #replaying = new Map<NodeId, { segments: number; lapsesAt: number }>();
  #diskFailedAt = -Infinity;
  #storedAt = -Infinity;

  /** `store` works on each segment as it comes, says whether they are on disk, and takes a repeat without harm. */
  constructor(store: (segments: Iterable<ReceivedSegment>) => boolean) {
    this.#store = store;
  }

  /** Whether a frame is the next of the node's open segment, or begins one. `span.last` is its sequence number. */
  follows(node: NodeId, span: SegmentSpan): boolean {
    const open = this.#open.get(node);
    if (span.first === span.last) return (!open || span.first > open.last) && this.#live.length < MOST_CLOSED;
    return open?.first === span.first && open.last + 1 === span.last && open.pages.length < MOST_SEGMENT_BYTES;
  }

  /** Adds a frame that `follows`. */
  add(node: NodeId, span: SegmentSpan, frame: Uint8Array, offsetMs: number): void {
    if (span.first === span.last) {
      this.#close(node);
      this.#open.set(node, { node, boot: span.boot, first: span.first, last: 0, offsetMs, pages: new PagedBytes() });
    }
    const open = this.#open.get(node)!;
    open.last = span.last;
    open.pages.delimited(frame);
  }

  mark(node: NodeId, footprint: Footprint): void {
    const open = this.#open.get(node);
    footprint.add(open);
    open?.pages.mark(footprint);
  }

  sessionEnded(node: NodeId): void {
    this.#close(node);
    this.#waiting.delete(node);
    this.#replaying.delete(node);
  }

  /** Drops what is not stored yet of nodes that are being removed, or hands it to those that replace them. */
  forget(heirs: ReadonlyMap<NodeId, NodeId | undefined>): void {
    for (const node of heirs.keys()) {
      this.sessionEnded(node);
      this.#live.push(...(this.#held.get(node) ?? []));
      this.#held.delete(node);
    }
    for (const queue of [this.#live, this.#replayed]) {
      const kept = queue.splice(0).flatMap((segment) => {
        if (!heirs.has(segment.node)) return [segment];
        const heir = heirs.get(segment.node);
        return heir === undefined ? [] : [{ ...segment, node: heir }];
      });
      for (const segment of kept) queue.push(segment);
    }
  }

  wantsReplay(node: NodeId, segments: number): void {
    if (!this.#replaying.has(node)) this.#waiting.set(node, Math.min(segments, MOST_REPLAYED_SEGMENTS));
  }

  /** Whether the node has older readings that are waiting for a turn, or are in one. */
  isReplaying(node: NodeId): boolean {
    return this.#waiting.has(node) || this.#replaying.has(node);
  }

  /** Ends the node's turn, and says whether it had one. */
  endTurn(node: NodeId): boolean {
    return this.#replaying.delete(node);
  }

  replayed({ node, boot, first, last, offsetMs, bytes }: ReceivedSegment): void {
    this.#replayed.push({ node, boot, first, last, offsetMs, pages: new PagedBytes().raw(bytes) });
  }

  /** What queries must see besides the store. */
  unstored(node: NodeId): ReceivedSegment[] {
    const open = this.#open.get(node);
    const closed = [...(this.#held.get(node) ?? []), ...this.#live, ...this.#replayed].filter(
      (segment) => segment.node === node,
    );
    return (open ? [...closed, open] : closed).map(received);
  }

  get backlog(): number {
    return this.#live.length + this.#replayed.length;
  }

  /** Whether there is enough to store for another `tick` before the regular one. */
  get hasMore(): boolean {
    return this.#live.length >= STORED_PER_TURN || this.#replayed.length > 0;
  }

  /** A collector that is `busy` gives no turns. */
  tick(now: number, busy = false, hasTime = (): boolean => true): IntakeEffect[] {
    if (now - this.#diskFailedAt >= DISK_RETRY_MS) this.#retryHeld();
    const { segments, durable } = this.#storeDue(now, hasTime);
    const byNode = new Map<NodeId, SegmentSpan[]>();
    for (const { node, boot, first, last } of segments) {
      byNode.set(node, durable ? [...(byNode.get(node) ?? []), { boot, first, last }] : []);
    }
    const effects = [...byNode].map(([node, stored]): IntakeEffect => ({ type: "acknowledge", node, stored }));
    for (const [node, turn] of this.#replaying) if (now > turn.lapsesAt) this.#replaying.delete(node);
    if (!busy && now - this.#diskFailedAt >= DISK_RETRY_MS) effects.push(...this.#giveTurns(now));
    return effects;
  }

  /** Stores all that is waiting. */
  flush(now: number): void {
    do {
      this.#storedAt = -Infinity;
      this.tick(now);
    } while (this.backlog > 0);
  }

  #retryHeld(): void {
    for (const [node, held] of this.#held) {
      if (this.#live.length >= STORED_PER_TURN) break;
      this.#live.unshift(...held);
      this.#held.delete(node);
    }
  }

  /** Gives the segments that have left the queues, whether the disk took them or not. */
  #storeDue(now: number, hasTime: () => boolean): { segments: KeptSegment[]; durable: boolean } {
    const isDue = now - this.#storedAt >= GATHER_MS || this.hasMore;
    const dueLive = this.#live.slice(0, isDue ? STORED_PER_TURN : 0);
    const due = [...dueLive, ...this.#replayed.slice(0, STORED_PER_TURN - dueLive.length)];
    let taken = 0;
    function* inTime(): Generator<ReceivedSegment> {
      do yield received(due[taken++]!);
      while (taken < due.length && hasTime());
    }
    const durable = due.length === 0 || this.#store(inTime());
    const segments = durable ? due.slice(0, taken) : due;
    const live = this.#live.splice(0, Math.min(dueLive.length, segments.length));
    this.#replayed.splice(0, segments.length - live.length);
    if (live.length > 0 && live.length === dueLive.length) this.#storedAt = now;
    if (durable) for (const { pages } of segments) pages.release();
    else {
      this.#diskFailedAt = now;
      for (const segment of live) {
        this.#held.set(segment.node, [...(this.#held.get(segment.node) ?? []), segment].slice(-HELD_PER_NODE));
      }
    }
    return { segments, durable };
  }

  *#giveTurns(now: number): Generator<IntakeEffect> {
    let underway = this.backlog;
    for (const { segments } of this.#replaying.values()) underway += segments;
    for (const [node, asked] of this.#waiting) {
      if ((underway += asked) > MOST_UNDERWAY) break;
      this.#waiting.delete(node);
      this.#replaying.set(node, { segments: asked, lapsesAt: now + REPLAY_TURN_MS });
      yield { type: "mayReplay", node };
    }
  }

  #close(node: NodeId): void {
    const open = this.#open.get(node);
    if (open) this.#live.push(open);
    this.#open.delete(node);
  }
}

function received({ pages, ...segment }: KeptSegment): ReceivedSegment {
  return { bytes: pages.copy(), ...segment };
}
