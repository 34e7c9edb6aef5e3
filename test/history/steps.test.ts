import fc from "fast-check";
import { expect, test } from "vitest";
import { BitReader, BitWriter } from "../../collector/history/codec/bits.ts";
import { MEANS, readExtremes, readSteps, writeSteps, type Steps } from "../../collector/history/codec/steps.ts";

/** Each row is a mean, a minimum and a maximum. Gives the rows as they are read back, and the bits that each took. */
function roundTrip(rows: number[][], isHasty = false) {
  const columnsOf = (all: number[][]) =>
    [0, 1, 2].map((column) => Float64Array.from(all, (row) => row[column])) as Steps;
  const writer = new BitWriter(isHasty);
  for (const column of [0, 1, 2]) writeSteps(writer, columnsOf(rows), column, rows.length);
  const bytes = writer.take();
  const reader = new BitReader(Buffer.concat([bytes], bytes.length + 4));
  const read = columnsOf(rows.map(() => []));
  readSteps(reader, read, MEANS, rows.length);
  readExtremes(reader, read, rows.length);
  return { rows: rows.map((_, at) => read.map((column) => column[at])), bits: reader.at / rows.length };
}

const noise = fc.sample(fc.noBias(fc.nat(1023)), { seed: 1, numRuns: 960 });

test("steps come back, whichever forms their columns take", () => {
  const kinds = fc.constantFrom(
    fc.constantFrom(0, 5000, 9667),
    fc.integer({ min: -3, max: 3 }),
    fc.integer(),
    fc.nat(9),
  );
  const rows = fc.tuple(kinds, fc.boolean(), fc.boolean()).chain(([kind, climbs, isPair]) =>
    fc.array(fc.tuple(kind, kind), { minLength: 1, maxLength: 100, size: "max" }).map((pairs) => {
      let level = 0;
      return pairs.map(([a, b]) => {
        const readings = climbs ? [level, level + a, (level += a + b)] : [a, isPair ? 2 * a - b : 0, b];
        const [min, middle, max] = readings.sort((x, y) => x - y);
        return [middle, min, max];
      });
    }),
  );
  fc.assert(
    fc.property(rows, fc.boolean(), (some, isHasty) => {
      expect(roundTrip(some, isHasty).rows).toEqual(some);
    }),
    { seed: 3, numRuns: 300 },
  );
});

test("a few numbers that lie far apart cost only the choice among them", () => {
  const rows = noise.slice(0, 60).map((number) => Array(3).fill([0, 1429, 33_333, 1_000_001][number % 4]));
  const read = roundTrip(rows);
  expect(read.rows).toEqual(rows);
  expect(read.bits).toBeLessThan(6);
});

test("the minima of a level that only rises cost nothing", () => {
  let level = 0;
  const rows = Array.from({ length: 480 }, (_, at) => {
    const min = level;
    return [(level += noise[2 * at]), min, (level += noise[2 * at + 1])];
  });
  const read = roundTrip(rows);
  expect(read.rows).toEqual(rows);
  expect(read.bits).toBeLessThan(22);
});
