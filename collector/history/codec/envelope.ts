// A chunk is one or more sections. Each has a format version, its length, a head, parts that stand behind the id of
// their name and their length, and a CRC-32. Only the first one's head is used. A long chunk has its large parts in
// further sections, its lanes, so that a query need fetch only one of them.
import { crc32 } from "node:zlib";
import { ByteWriter } from "../../../shared/wire/bytes.ts";
import { BitReader } from "./bits.ts";

const VERSION = 1;
const LENGTH_BYTES = 4;
const CHECKSUM_BYTES = 4;
export const LANES = 16;
/** Less is read as quickly with the head. */
const LEAST_LANE_BYTES = 1024;

interface Part {
  name: string;
  /** What a query asks for: the probe of a table, or the fact of a series. */
  topic: string;
  bytes: Uint8Array;
}

/** A chunk whose names have no ids yet, since those are given inside the write that stores it. */
export interface Draft {
  head: Uint8Array;
  parts: Part[];
  /** The earliest and latest time in it, in Unix ms. */
  start: number;
  end: number;
  /** How many numbers it holds, which is what decoding it costs. */
  weight: number;
}

export const laneOf = (topic: string): number => crc32(topic) % LANES;

const sizeOf = (parts: readonly Part[]): number => parts.reduce((size, { bytes }) => size + bytes.length, 0);
const writer = new ByteWriter(65_536);

function section(head: Uint8Array, parts: readonly Part[], idOf: (name: string) => number): Uint8Array {
  writer.length = 0;
  writer.delimited(head);
  for (const { name, bytes } of parts) {
    writer.varint(idOf(name));
    writer.delimited(bytes);
  }
  const end = 1 + LENGTH_BYTES + writer.length;
  const bytes = Buffer.allocUnsafe(end + CHECKSUM_BYTES);
  bytes.writeUInt32LE(writer.length, bytes.writeUInt8(VERSION));
  bytes.set(writer.view(), 1 + LENGTH_BYTES);
  bytes.writeUInt32LE(crc32(bytes.subarray(0, end)), end);
  return bytes;
}

/** The first section, and with `hasLanes` each lane's if it has one. */
export function enclose(
  { head, parts }: Draft,
  idOf: (name: string) => number,
  hasLanes: boolean,
): (Uint8Array | null)[] {
  if (!hasLanes) return [section(head, parts, idOf)];
  const lanes = Array.from({ length: LANES }, (): Part[] => []);
  for (const part of parts) lanes[laneOf(part.topic)]!.push(part);
  const isLarge = (lane: readonly Part[]): boolean => sizeOf(lane) >= LEAST_LANE_BYTES;
  const first = section(head, lanes.filter((lane) => !isLarge(lane)).flat(), idOf);
  return [first, ...lanes.map((lane) => (isLarge(lane) ? section(head.subarray(0, 0), lane, idOf) : null))];
}

/** Where the checksum of each section stands. */
function checkedEnds(bytes: Uint8Array, view: DataView): number[] {
  const ends: number[] = [];
  for (let start = 0; start < bytes.length || start === 0; start = ends.at(-1)! + CHECKSUM_BYTES) {
    const body = start + 1 + LENGTH_BYTES;
    const end = body > bytes.length ? Infinity : body + view.getUint32(start + 1, true);
    if (end + CHECKSUM_BYTES > bytes.length || crc32(bytes.subarray(start, end)) !== view.getUint32(end, true)) {
      throw new RangeError("its checksum is wrong");
    }
    if (bytes[start] !== VERSION) throw new RangeError(`it has format ${bytes[start]}, which needs a newer Wakeherd`);
    ends.push(end);
  }
  return ends;
}

/** Calls `head`, and then `part` for each part, with the reader at its start. At damage it throws before either. */
export function open(
  bytes: Uint8Array,
  head: (reader: BitReader, end: number) => void,
  part: (reader: BitReader, id: number) => void,
): void {
  const reader = new BitReader(bytes);
  let start = 0;
  for (const end of checkedEnds(bytes, reader.view)) {
    reader.at = 8 * (start + 1 + LENGTH_BYTES);
    let next = reader.enter();
    if (start === 0) head(reader, next);
    while ((reader.at = next) < 8 * end) {
      const id = reader.varint();
      next = reader.enter();
      part(reader, id);
    }
    start = end + CHECKSUM_BYTES;
  }
}
