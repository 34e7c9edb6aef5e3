// One series over the rows of a table. Nearly every delta is the value less the last one, so only the others are
// written: the first, those after a suspend, and those of counters above 2^53.
import type { Column } from "../sheet.ts";
import type { BitReader, BitWriter } from "./bits.ts";
import { readIntegers, writeIntegers } from "./integers.ts";
import { readNumbers, writeNumbers } from "./numbers.ts";
import { scratchArray } from "./space.ts";

const [runsFor, oddFor] = [scratchArray(), scratchArray()];

export function writeColumn(writer: BitWriter, { values, deltas }: Column): void {
  const count = values.length;
  writeNumbers(writer, values, count);
  const [runs, odd] = [runsFor(count), oddFor(count)];
  let found = 0;
  for (let row = 0, next = 0, last = values[0]!; row < count; last = values[row++]!) {
    const delta = deltas[row]!;
    const expected = values[row]! - last;
    if (delta === expected || (Number.isNaN(delta) && Number.isNaN(expected))) continue;
    runs[found] = row - next;
    odd[found++] = delta;
    next = row + 1;
  }
  writer.sized(found);
  if (found === 0) return;
  writeIntegers(writer, runs, found);
  writeNumbers(writer, odd, found);
}

export function readColumn(reader: BitReader, { values, deltas }: Column): void {
  const count = values.length;
  readNumbers(reader, values, count);
  // Adding 0 turns -0 into the 0 that agents send.
  for (let row = 0, last = values[0]!; row < count; last = values[row++]!) deltas[row] = values[row]! - last + 0;
  const found = reader.sized();
  if (found === 0) return;
  const [runs, odd] = [runsFor(found), oddFor(found)];
  readIntegers(reader, runs, found);
  readNumbers(reader, odd, found);
  for (let at = 0, row = -1; at < found; at++) deltas[(row += 1 + runs[at]!)] = odd[at]!;
}
