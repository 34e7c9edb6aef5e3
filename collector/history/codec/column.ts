// One series over the rows of a table: its partner if it has one, its values, and some of its deltas. Nearly every delta
// is the value less the last one, so only the others are written: the first, those after a suspend, and those of
// counters above 2^53. Nothing at all is written of a series that is always zero.
import type { Column } from "../sheet.ts";
import type { BitWriter } from "./bits.ts";
import type { Envelope } from "./envelope.ts";
import { readIntegers, writeIntegers } from "./integers.ts";
import { readNumbers, writeNumbers } from "./numbers.ts";
import { candidateOf, choosePartner, MOST_DEPTH, without, type Candidate } from "./partner.ts";
import { scratchArray } from "./space.ts";

const [runsFor, oddFor] = [scratchArray(), scratchArray()];
const partnerFor = Array.from({ length: MOST_DEPTH }, scratchArray);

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
export function writeColumn(writer: BitWriter, columns: readonly Column[], earlier: (Candidate | undefined)[]): void {
  const column = columns[earlier.length]!;
  if (isZero(column)) return void earlier.push(undefined);
  const { values } = column;
  const own = writer.isHasty ? undefined : candidateOf(values);
  const partner = own && choosePartner(own, earlier, writer.mayAdapt);
  const other = partner && earlier.at(-partner.distance)!;
  const rest = other && (partner.sign === 0 ? values : without(values, other.values, partner.sign));
  writer.sized(rest ? partner.distance : 0);
  if (rest) {
    own.depth = other.depth + 1;
    writer.signed(partner.sign);
  }
  writeNumbers(writer, rest ?? values, values.length, rest && other.values);
  writeOddDeltas(writer, column);
  earlier.push(own);
}

/** Says whether the column has any bytes. `depth` counts the columns that wait for it. */
function readValues(
  chunk: Envelope,
  firstItem: number,
  read: readonly Column[],
  place: number,
  values: Float64Array,
  depth: number,
): boolean {
  if (!chunk.seek(firstItem + place)) return false;
  const { reader } = chunk;
  const count = values.length;
  const other = place - reader.sized();
  if (other === place) {
    readNumbers(reader, values, count);
    return true;
  }
  const sign = reader.signed();
  let taken = read.findLast((each) => each.place === other)?.values;
  if (!taken) {
    const resume = reader.at;
    taken = partnerFor[depth]?.(count).subarray(0, count);
    if (!taken || !readValues(chunk, firstItem, read, other, taken, depth + 1))
      throw new RangeError("it lacks a series");
    reader.at = resume;
  }
  readNumbers(reader, values, count, taken);
  if (sign !== 0) for (let row = 0; row < count; row++) values[row]! += sign * taken[row]!;
  return true;
}

/** The table's columns are the items from `firstItem` on. `read` has those that are read already. */
export function readColumn(chunk: Envelope, firstItem: number, read: readonly Column[], column: Column): void {
  const { place, values, deltas } = column;
  const count = values.length;
  const { reader } = chunk;
  if (!readValues(chunk, firstItem, read, place, values, 0)) {
    values.fill(0);
    deltas.fill(0);
    return;
  }
  // Adding 0 turns -0 into the 0 that agents send.
  for (let row = 0, last = values[0]!; row < count; last = values[row++]!) deltas[row] = values[row]! - last + 0;
  const found = reader.count(count);
  if (found === 0) return;
  const [runs, odd] = [runsFor(found), oddFor(found)];
  readIntegers(reader, runs, found);
  readNumbers(reader, odd, found);
  for (let at = 0, row = -1; at < found; at++) deltas[(row += 1 + runs[at]!)] = odd[at]!;
}
