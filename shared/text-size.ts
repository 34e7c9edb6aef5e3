// A limit on bytes does not bound memory: a line or a cell of one byte costs a hundred once it is read.
import { Refusal } from "./refusal.ts";

export const MOST_LINES = 5_000_000;
export const MOST_CELLS = 32_000_000;
const LONGEST_LINE_BYTES = 256 * 1024;

const [LF, CR] = [0x0a, 0x0d];
const SEPARATORS = [...Buffer.from("\t;|,")];

/** Refuses a text of too many lines, or with a line that is too long, before anything is made of it. */
export function checkLines(file: string, bytes: Uint8Array, longestLine = LONGEST_LINE_BYTES): void {
  let [feeds, returns, start] = [0, 0, 0];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === LF || byte === CR) {
      start = at;
      if ((byte === LF ? ++feeds : ++returns) <= MOST_LINES) continue;
      throw new Refusal(`${file}: it is over the limit of ${MOST_LINES / 1e6} million lines; split it`);
    }
    if (at - start > longestLine) {
      const cause = `a line is over the limit of ${longestLine / 1024} KiB; it must be text, with one row a line`;
      throw new Refusal(`${file}:${Math.max(feeds, returns) + 1}: ${cause}`);
    }
  }
}

/** The same for a table, and for its cells, whichever separator it turns out to have. */
export function checkTable(file: string, bytes: Uint8Array): void {
  checkLines(file, bytes);
  if (bytes.length <= MOST_CELLS) return;
  const counts = new Uint32Array(256);
  for (let at = 0; at < bytes.length; at++) counts[bytes[at]!]!++;
  if (SEPARATORS.some((separator) => counts[separator]! > MOST_CELLS)) {
    throw new Refusal(`${file}: it is over the limit of ${MOST_CELLS / 1e6} million cells; split it`);
  }
}

/** Each line with its number, without a list of them all. */
export function* numberedLines(text: string): Generator<{ line: number; text: string }> {
  let line = 0;
  for (const [, own] of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) yield { line: ++line, text: own! };
}
