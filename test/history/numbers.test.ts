import fc from "fast-check";
import { expect, test } from "vitest";
import { BitReader, BitWriter } from "../../collector/history/codec/bits.ts";
import { readNumbers, writeNumbers } from "../../collector/history/codec/numbers.ts";

/** The numbers as they are read back, and the bits that each took. */
function roundTrip(numbers) {
  const writer = new BitWriter();
  writeNumbers(writer, Float64Array.from(numbers), numbers.length);
  const bytes = writer.take();
  const read = new Float64Array(numbers.length);
  readNumbers(new BitReader(Buffer.concat([bytes], bytes.length + 4)), read, numbers.length);
  return {
    changed: numbers.filter((number, at) => !Object.is(number, read[at])),
    bits: (8 * bytes.length) / numbers.length,
  };
}

const randomFrom = (state) => () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
const edge = fc.constantFrom(
  NaN,
  0,
  -0,
  2 ** 48,
  2 ** 48 - 1,
  1 - 2 ** 48,
  2 ** 53,
  2 ** 63,
  5e-324,
  Infinity,
  -Infinity,
);
const anything = fc.oneof(edge, fc.double(), fc.maxSafeInteger(), fc.integer());

test("long columns of any kind come back bit for bit", () => {
  const shape = fc.record({
    seed: fc.integer({ min: 1, max: 2 ** 30 }),
    length: fc.oneof(fc.integer({ min: 1, max: 20 }), fc.integer({ min: 100, max: 2500 })),
    origin: fc.constantFrom(0, -5, 2 ** 47, 2 ** 52, 2 ** 60),
    spread: fc.constantFrom(0, 1, 3, 300, 2 ** 24, 2 ** 33, 2 ** 48 - 1),
    skew: fc.constantFrom(1, 4, 40),
    unit: fc.constantFrom(1, 1, 1, -1, 4096, 0.1, 0.001, 1e-20, 1 / 3),
    sums: fc.nat(2),
    distinct: fc.constantFrom(2, 30, 400, 2 ** 30),
    others: fc.array(anything, { maxLength: 3 }),
    chanceOfOther: fc.constantFrom(0, 0.01, 0.5),
  });
  fc.assert(
    fc.property(shape, ({ seed, length, origin, spread, skew, unit, sums, distinct, others, chanceOfOther }) => {
      const random = randomFrom(seed);
      const totals = [0, 0, 0];
      const numbers = Array.from({ length }, () => {
        totals[0] = Math.round(spread * (Math.floor(random() * distinct) / (distinct - 1)) ** skew);
        totals[2] += totals[1] += totals[0];
        const isOther = others.length > 0 && random() < chanceOfOther;
        return isOther ? others[Math.floor(random() * others.length)] : origin + unit * totals[sums];
      });
      expect(roundTrip(numbers).changed).toEqual([]);
    }),
    { seed: 5, numRuns: 600 },
  );
});

test("the widest swings, and tallies that would make Huffman's codes too long, fit", () => {
  const swings = Array.from({ length: 200 }, (_, at) => (at % 3 === 0 ? 1 : -1) * (2 ** 48 - 1 - (at % 2)));
  const halving = Array.from(
    { length: 2 ** 16 },
    (_, at) => 3 ** Math.clz32(((at * 40_503) % 2 ** 16) << 16 || 1) % 2 ** 40,
  );
  expect([roundTrip(swings).changed, roundTrip(halving).changed]).toEqual([[], []]);
});

const random = randomFrom(1);
let total = 0;

test.each([
  ["a byte of noise", () => Math.floor(256 * random()), 8.1],
  ["a counter of pages", () => (total += 4096 * Math.floor(16 * random())), 4.1],
  ["a counter above 2^53", (at) => 2 ** 60 + 2 ** 20 * at, 0.1],
  ["three packet sizes", () => (total += [66, 1514, 40_001][Math.floor(3 * random())]), 1.8],
  ["a change every minute", (at) => Math.floor(at / 60), 0.1],
  ["percentages to two decimals", () => Math.floor(10_000 * random()) / 100, 13.7],
  ["products that are a little off a decimal", () => Math.floor(1000 * random()) * 0.1, 11.6],
  ["single-precision floats", () => Math.fround(1 + random()), 24],
])("%s takes little more than the information in it", (_, numberAt, mostBits) => {
  const { changed, bits } = roundTrip(Array.from({ length: 1800 }, (__, at) => numberAt(at)));
  expect(changed).toEqual([]);
  expect(bits).toBeLessThan(mostBits);
});
