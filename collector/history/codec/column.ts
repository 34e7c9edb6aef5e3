// One series over the rows of a table: its partner if it has one, its values, and some of its deltas. Nearly every delta
// is the value less the last one, so only the others are written: the first, those after a suspend, and those of
// counters above 2^53. Nothing at all is written of a series that is always zero.
import type { Column } from "../sheet.ts";
import type { BitWriter } from "./bits.ts";
import type { Envelope } from "./envelope.ts";
import { readIntegers, writeIntegers } from "./integers.ts";
import { readNumbers, writeNumbers } from "./numbers.ts";
import { bendsOf, choosePartner, without } from "./partner.ts";
import { scratchArray } from "./space.ts";

const [runsFor, oddFor, partnerFor] = [scratchArray(), scratchArray(), scratchArray()];

function writeOddDeltas(writer: BitWriter, { values, deltas }: Column): void {
  const count = values.length;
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

function isZero({ values, deltas }: Column): boolean {
  let row = 0;
  while (row < values.length && Object.is(values[row], 0) && deltas[row] === 0) row++;
  return row === values.length;
}

/** Writes the next of a table's columns. `earlier` starts empty, and gets what it needs to know of each. */
export function writeColumn(writer: BitWriter, columns: readonly Column[], earlier: (number[] | undefined)[]): void {
  const column = columns[earlier.length]!;
  if (isZero(column)) return void earlier.push(undefined);
  const { values } = column;
  const bends = writer.isHasty ? undefined : bendsOf(values);
  const partner = bends && choosePartner(bends, earlier);
  const rest = partner && without(values, columns[earlier.length - partner.distance]!.values, partner.sign);
  // A partner has none itself, so that a reader never needs more than two columns for one.
  earlier.push(rest ? undefined : bends);
  writer.signed(rest ? partner.sign * partner.distance : 0);
  writeNumbers(writer, rest ?? values, values.length);
  writeOddDeltas(writer, column);
}

/** The table's columns are the items from `firstItem` on. `read` has those that are read already. */
export function readColumn(chunk: Envelope, firstItem: number, read: readonly Column[], column: Column): void {
  const { place, values, deltas } = column;
  const count = values.length;
  const { reader } = chunk;
  if (!chunk.seek(firstItem + place)) {
    values.fill(0);
    deltas.fill(0);
    return;
  }
  const partner = reader.signed();
  readNumbers(reader, values, count);
  if (partner !== 0) {
    const [resume, other, sign] = [reader.at, place - Math.abs(partner), Math.sign(partner)];
    let taken = read.findLast((each) => each.place === other)?.values;
    if (!taken) {
      chunk.seek(firstItem + other);
      reader.signed();
      readNumbers(reader, (taken = partnerFor(count)), count);
      reader.at = resume;
    }
    for (let row = 0; row < count; row++) values[row]! += sign * taken[row]!;
  }
  // Adding 0 turns -0 into the 0 that agents send.
  for (let row = 0, last = values[0]!; row < count; last = values[row++]!) deltas[row] = values[row]! - last + 0;
  const found = reader.sized();
  if (found === 0) return;
  const [runs, odd] = [runsFor(found), oddFor(found)];
  readIntegers(reader, runs, found);
  readNumbers(reader, odd, found);
  for (let at = 0, row = -1; at < found; at++) deltas[(row += 1 + runs[at]!)] = odd[at]!;
}
