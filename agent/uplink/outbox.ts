import { ByteWriter } from "../../shared/wire/bytes.ts";
import { MOST_REPLAYED_SEGMENTS } from "../../shared/wire/protocol.ts";
import type { SegmentSpan } from "../../shared/wire/segment.ts";

export interface SpooledSegment extends SegmentSpan {
  readonly size: number;
}

/** Where segments outlive the agent. */
export interface Spool {
  /** What earlier runs left, oldest first. */
  recover(): SpooledSegment[];
  /** Adds whole frames to the end of a segment, and says whether that worked. */
  append(segment: SegmentSpan, bytes: Uint8Array): boolean;
  /** The segment up to any damage. */
  read(segment: SegmentSpan): { last: number; bytes: Uint8Array } | undefined;
  remove(segment: SegmentSpan): void;
}

export interface OutboxLimits {
  frames: number;
  bytes: number;
}

interface Entry {
  boot: number;
  first: number;
  last: number;
  size: number;
  /** Dropped once the segment is closed and wholly spooled. */
  memory: ByteWriter | undefined;
  spooled: number;
  /** Every frame went out in the present session, so an acknowledgement should come without a replay. */
  sent: boolean;
  closedAt: number | undefined;
}

const ACKNOWLEDGEMENT_WAIT_MS = 10_000;
const ASK_AGAIN_MS = 15_000;
const MOST_REPLAYED_BYTES = 512 * 1024;
/** For when the spool cannot be written. */
const MOST_BYTES_IN_MEMORY = 8 * 1024 * 1024;

/**
 * Keeps every frame until the collector says that it is on disk. Frames that went out in a live session stay in
 * memory, since the collector holds a second copy; all others are written to the spool at once and replayed later.
 */
export class Outbox {
  readonly #spool: Spool;
  readonly #limits: OutboxLimits;
  readonly #entries: Entry[];
  #open: Entry | undefined;
  #askedAt = -Infinity;
  droppedFrames = 0;

  constructor(spool: Spool, limits: OutboxLimits) {
    this.#spool = spool;
    this.#limits = limits;
    this.#entries = spool.recover().map((segment) => {
      return { ...segment, memory: undefined, spooled: segment.size, sent: false, closedAt: 0 };
    });
  }

  get spoolBytes(): number {
    return this.#entries.reduce((sum, entry) => sum + entry.spooled, 0);
  }

  /** `span.last` is the frame's own sequence number, and `sent` says whether it goes out in a session. */
  add(span: SegmentSpan, frame: Uint8Array, sent: boolean, now: number): void {
    let entry = this.#open;
    if (entry?.first !== span.first) {
      if (entry) entry.closedAt = now;
      if (entry && !entry.sent) this.#spill(entry);
      const { boot, first, last } = span;
      // Segments are much alike, so this one need not grow.
      const memory = new ByteWriter(Buffer.allocUnsafeSlow((entry?.size ?? 0) + 512));
      entry = { boot, first, last, size: 0, memory, spooled: 0, sent, closedAt: undefined };
      this.#entries.push((this.#open = entry));
      this.#trim();
    }
    entry.memory!.delimited(frame);
    entry.last = span.last;
    entry.size = entry.memory!.length;
    if (!sent || !entry.sent) this.#spill(entry);
  }

  sessionEnded(): void {
    for (const entry of this.#entries) this.#spill(entry);
    this.#askedAt = -Infinity;
  }

  acknowledge(stored: readonly SegmentSpan[]): void {
    for (const { boot, first, last } of stored) {
      const entry = this.#entries.find((each) => each.boot === boot && each.first === first);
      if (!entry || entry === this.#open) continue;
      if (!entry.sent) this.#askedAt = -Infinity;
      if (last >= entry.last) this.#remove(entry);
      else this.#spill(entry);
    }
  }

  /** For how many segments to ask the collector for a turn now, if any. Call it regularly while there is a session. */
  asksToReplay(now: number): number {
    if (this.#entries.length <= 1) return 0;
    for (const entry of this.#entries) {
      if (entry.sent && now - (entry.closedAt ?? now) > ACKNOWLEDGEMENT_WAIT_MS) this.#spill(entry);
    }
    if (now - this.#askedAt < ASK_AGAIN_MS) return 0;
    const backlog = this.#entries.filter((entry) => this.#isBacklog(entry)).length;
    if (backlog > 0) this.#askedAt = now;
    return backlog;
  }

  /** The oldest segments that the collector lacks, as many as make one turn. */
  replay(now: number): (SegmentSpan & { bytes: Uint8Array })[] {
    this.#askedAt = now;
    const segments: (SegmentSpan & { bytes: Uint8Array })[] = [];
    let size = 0;
    for (const entry of this.#entries.filter((each) => this.#isBacklog(each))) {
      if (segments.length >= MOST_REPLAYED_SEGMENTS || (size > 0 && size + entry.size > MOST_REPLAYED_BYTES)) break;
      const kept = entry.memory ? { last: entry.last, bytes: entry.memory.view() } : this.#spool.read(entry);
      this.droppedFrames += entry.last - (kept?.last ?? entry.first - 1);
      if (!kept) {
        this.#remove(entry);
        continue;
      }
      entry.last = kept.last;
      size += kept.bytes.length;
      segments.push({ boot: entry.boot, first: entry.first, ...kept });
    }
    return segments;
  }

  #isBacklog(entry: Entry): boolean {
    return !entry.sent && entry !== this.#open;
  }

  #spill(entry: Entry): void {
    entry.sent = false;
    if (!entry.memory) return;
    const unwritten = entry.memory.view().subarray(entry.spooled);
    if (unwritten.length > 0 && !this.#spool.append(entry, unwritten)) return;
    entry.spooled = entry.size;
    if (entry.closedAt !== undefined) entry.memory = undefined;
  }

  #remove(entry: Entry): void {
    this.#entries.splice(this.#entries.indexOf(entry), 1);
    if (!entry.sent) this.#spool.remove(entry);
  }

  /** Keeps the newest segments that fit within the limits. */
  #trim(): void {
    const total = { frames: 0, bytes: 0, inMemory: 0 };
    for (const entry of this.#entries.toReversed()) {
      if (!this.#isBacklog(entry)) continue;
      this.#spill(entry);
      const frames = entry.last - entry.first + 1;
      const full = total.frames >= this.#limits.frames || total.bytes + entry.size > this.#limits.bytes;
      total.frames += frames;
      total.bytes += entry.size;
      if (entry.memory) total.inMemory += entry.size;
      if (!full && !(entry.memory && total.inMemory > MOST_BYTES_IN_MEMORY)) continue;
      this.droppedFrames += frames;
      this.#remove(entry);
    }
  }
}
