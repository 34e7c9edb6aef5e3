import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { Refusal } from "./refusal.ts";

/** For tokens, passwords, certificates and templates, which a slip of the path can turn into a disk image. */
export const MOST_SMALL_BYTES = 4 * 1024 * 1024;
const PIECE_BYTES = 64 * 1024;

function tooLarge(name: string, mostBytes: number, remedy: string | undefined): Refusal {
  const limit = mostBytes < 2 ** 20 ? `${mostBytes / 1024} KiB` : `${mostBytes / 2 ** 20} MiB`;
  return new Refusal(`${name} is over the limit of ${limit}${remedy ? `; ${remedy}` : ""}`);
}

export interface Bound {
  /** What the refusal calls the input. */
  name?: string;
  remedy?: string;
}

/** The bytes of a file or a descriptor. They are counted as they come, since a pipe or a device states no size. */
export function readBounded(file: string | number, mostBytes: number, { name = "it", remedy }: Bound = {}): Buffer {
  const descriptor = typeof file === "number" ? file : openSync(file, "r");
  try {
    const stated = fstatSync(descriptor).size;
    if (stated > mostBytes) throw tooLarge(name, mostBytes, remedy);
    let bytes = Buffer.allocUnsafe(stated + PIECE_BYTES);
    for (let size = 0; size <= mostBytes;) {
      if (size === bytes.length) bytes = Buffer.concat([bytes], Math.min(2 * size, mostBytes + 1));
      const count = readSync(descriptor, bytes, size, bytes.length - size, null);
      if (count === 0) return bytes.subarray(0, size);
      size += count;
    }
    throw tooLarge(name, mostBytes, remedy);
  } finally {
    if (descriptor !== file) closeSync(descriptor);
  }
}

export const readSmall = (file: string): Buffer =>
  readBounded(file, MOST_SMALL_BYTES, { name: file, remedy: "check the path" });

/** Without the byte order mark that some editors add. */
export const readSmallText = (file: string): string => new TextDecoder().decode(readSmall(file));

/** The bytes of a stream, which is ended when it passes the limit. */
export async function receiveBounded(
  stream: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  mostBytes: number,
  { name = "it", remedy }: Bound = {},
): Promise<Buffer> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of stream) {
    if ((size += piece.length) > mostBytes) throw tooLarge(name, mostBytes, remedy);
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}
