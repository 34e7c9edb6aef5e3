// A chunk is a head and then items: first those that its parts share, and then each part's own. The head has a format
// version, its length, the parts and the size of each item. The head and each block of items end in a CRC-32, so a query
// fetches and checks only the head and the blocks that it reads.
import { crc32 } from "node:zlib";
import { BitReader, BitWriter } from "./bits.ts";

const VERSION = 1;
const PREFIX_BYTES = 5;
const CHECKSUM_BYTES = 4;
/** An item begins a new block if it would take the last one past this size. */
const BLOCK_BYTES = 1024;
const TOPIC_BITS = 6;

interface DraftPart {
  name: string;
  /** What a query asks for: the probe of a table, or the fact of a series. */
  topic: string;
  /** The shared item that it needs. */
  shared: number;
  itemCount: number;
}

/** A chunk whose names have no ids yet, since those are given inside the write that stores it. */
export interface Draft {
  /** End to end. */
  items: Uint8Array;
  sizes: number[];
  parts: DraftPart[];
  /** The earliest and latest time in it, in Unix ms. */
  start: number;
  end: number;
  /** How many numbers it holds, which is what decoding it costs. */
  weight: number;
}

/** A chunk's bytes. With `load`, only the stretches that it has been called for are in place. */
export interface Stored {
  bytes: Uint8Array;
  load?(from: number, to: number): void;
}

export interface Part {
  /** Of its name. */
  id: number;
  shared: number;
  firstItem: number;
}

/** A short hash, by which a query passes over most other parts without looking up their names. */
function markOf(topic: string): number {
  let hash = 0;
  for (let at = 0; at < topic.length; at++) hash = Math.imul(hash ^ topic.charCodeAt(at), 0x9e3779b1);
  return hash >>> (32 - TOPIC_BITS);
}

const beginsBlock = (filled: number, size: number): boolean => filled > 0 && size > 0 && filled + size > BLOCK_BYTES;
const bits = new BitWriter();

function headOf({ parts, sizes }: Draft, idOf: (name: string) => number): Uint8Array {
  // Before anything is written, since it may throw.
  const ids = parts.map(({ name }) => idOf(name));
  bits.sized(parts.reduce((count, { itemCount }) => count - itemCount, sizes.length));
  bits.sized(parts.length);
  parts.forEach(({ topic, shared, itemCount }, at) => {
    const last = at > 0 ? parts[at - 1] : undefined;
    bits.few(Number(topic !== last?.topic), 1);
    if (topic !== last?.topic) bits.few(markOf(topic), TOPIC_BITS);
    bits.signed(ids[at]! - (last ? ids[at - 1]! + 1 : 0));
    bits.signed(shared - (last?.shared ?? 0));
    bits.signed(itemCount - 1);
  });
  for (const size of sizes) bits.sized(size);
  return bits.take();
}

export function enclose(draft: Draft, idOf: (name: string) => number): Uint8Array {
  const head = headOf(draft, idOf);
  const blocks = [0];
  for (const size of draft.sizes) {
    if (beginsBlock(blocks.at(-1)!, size)) blocks.push(size);
    else blocks[blocks.length - 1]! += size;
  }
  const checksums = CHECKSUM_BYTES * (1 + blocks.length);
  const bytes = Buffer.allocUnsafe(PREFIX_BYTES + head.length + draft.items.length + checksums);
  bytes.set(head, bytes.writeUInt32LE(head.length, bytes.writeUInt8(VERSION)));
  let at = bytes.writeUInt32LE(crc32(bytes.subarray(0, PREFIX_BYTES + head.length)), PREFIX_BYTES + head.length);
  let taken = 0;
  for (const size of blocks) {
    const block = draft.items.subarray(taken, (taken += size));
    bytes.set(block, at);
    at = bytes.writeUInt32LE(crc32(block), at + size);
  }
  return bytes;
}

/** Finds a chunk's items. It throws at damage, before any of the damaged bytes is decoded. */
export class Envelope {
  readonly reader: BitReader;
  /** With a topic, most parts that have another are left out. */
  readonly parts: Part[] = [];
  readonly #stored: Stored;
  /** Of each item, or 0 if it is empty. */
  readonly #starts: number[] = [];
  /** Where each block begins, and where the last one ends. */
  readonly #blocks: number[] = [];
  #checkedFrom = 0;
  #checkedTo = 0;

  constructor(stored: Stored, topic?: string) {
    const { bytes } = (this.#stored = stored);
    const reader = (this.reader = new BitReader(bytes));
    stored.load?.(0, Math.min(PREFIX_BYTES, bytes.length));
    const size = bytes.length < PREFIX_BYTES ? bytes.length : reader.view.getUint32(1, true);
    this.#check(0, PREFIX_BYTES + size + CHECKSUM_BYTES);
    if (bytes[0] !== VERSION) throw new RangeError(`it has format ${bytes[0]}, which needs a newer Wakeherd`);
    reader.at = 8 * PREFIX_BYTES;
    this.#readSizes(this.#readParts(topic === undefined ? -1 : markOf(topic)));
  }

  /** Puts the reader at an item's start, and says whether it has any bytes. */
  seek(item: number): boolean {
    const start = this.#starts[item];
    if (start === undefined) throw new RangeError("it lacks a series");
    if (start === 0) return false;
    if (start < this.#checkedFrom || start >= this.#checkedTo) {
      const blocks = this.#blocks;
      let next = 1;
      while (blocks[next]! <= start) next++;
      this.#check(blocks[next - 1]!, blocks[next]!);
    }
    this.reader.at = 8 * start;
    return true;
  }

  /** Gives the number of items. */
  #readParts(wantedMark: number): number {
    const { reader } = this;
    let firstItem = reader.sized();
    for (let left = reader.sized(), mark = 0, id = -1, shared = 0; left > 0; left--) {
      if (reader.bits(1) === 1) mark = reader.bits(TOPIC_BITS);
      id += 1 + reader.signed();
      shared += reader.signed();
      if (wantedMark < 0 || mark === wantedMark) this.parts.push({ id, shared, firstItem });
      firstItem += 1 + reader.signed();
    }
    return firstItem;
  }

  #readSizes(count: number): void {
    let [block, at] = [this.#checkedTo, this.#checkedTo];
    this.#blocks.push(block);
    for (let item = 0; item < count; item++) {
      const size = this.reader.sized() & 0x3fff_ffff;
      if (beginsBlock(at - block, size)) this.#blocks.push((block = at += CHECKSUM_BYTES));
      this.#starts.push(size > 0 ? at : 0);
      at += size;
    }
    this.#blocks.push((at += CHECKSUM_BYTES));
    if (at !== this.#stored.bytes.length) throw new RangeError("its last checksum is missing or out of place");
  }

  #check(from: number, to: number): void {
    const { bytes } = this.#stored;
    const end = to - CHECKSUM_BYTES;
    if (to <= bytes.length) this.#stored.load?.(from, to);
    if (to > bytes.length || crc32(bytes.subarray(from, end)) !== this.reader.view.getUint32(end, true)) {
      throw new RangeError("its checksum is wrong");
    }
    this.#checkedFrom = from;
    this.#checkedTo = to;
  }
}
