// Every chunk is a format version, a head, parts that each stand behind the id of their name and their length, and a
// CRC-32. A reader skips the parts that it does not need.
import { crc32 } from "node:zlib";
import { ByteWriter } from "../../../shared/wire/bytes.ts";
import { BitReader } from "./bits.ts";

const VERSION = 1;

/** A chunk whose names have no ids yet, since those are given inside the write that stores it. */
export interface Draft {
  head: Uint8Array;
  parts: { name: string; bytes: Uint8Array }[];
  /** The earliest and latest time in it, in Unix ms. */
  start: number;
  end: number;
  /** How many numbers it holds, which is what decoding it costs. */
  weight: number;
}

export function enclose({ head, parts }: Draft, idOf: (name: string) => number): Uint8Array {
  const writer = new ByteWriter(parts.reduce((size, { bytes }) => size + 16 + bytes.length, 32 + head.length));
  writer.varint(VERSION);
  writer.delimited(head);
  for (const { name, bytes } of parts) {
    writer.varint(idOf(name));
    writer.delimited(bytes);
  }
  const bytes = Buffer.concat([writer.view()], writer.length + 4);
  bytes.writeUInt32LE(crc32(writer.view()), writer.length);
  return bytes;
}

/** Calls `head`, and then `part` for each part, with the reader at its start. At damage it throws before either. */
export function open(
  bytes: Uint8Array,
  head: (reader: BitReader) => void,
  part: (reader: BitReader, id: number) => void,
): void {
  const length = bytes.length - 4;
  const reader = new BitReader(bytes);
  if (length <= 0 || crc32(bytes.subarray(0, length)) !== reader.view.getUint32(length, true)) {
    throw new RangeError("its checksum is wrong");
  }
  const version = reader.varint();
  if (version !== VERSION) throw new RangeError(`it has format ${version}, which needs a newer Wakeherd`);
  let end = reader.enter();
  head(reader);
  while ((reader.at = end) < 8 * length) {
    const id = reader.varint();
    end = reader.enter();
    part(reader, id);
  }
}
