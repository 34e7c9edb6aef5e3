import fc from "fast-check";
import { expect, test } from "vitest";
import { readAdaptive } from "../../collector/history/codec/adaptive.ts";
import { BitReader, BitWriter } from "../../collector/history/codec/bits.ts";
import { readNumbers, writeNumbers } from "../../collector/history/codec/numbers.ts";

/** The numbers as they are read back, and the bits that each took. */
function roundTrip(numbers, guide?) {
  const writer = new BitWriter();
  writeNumbers(writer, Float64Array.from(numbers), numbers.length, guide);
  writer.sized(12_345);
  const bytes = writer.take();
  const read = new Float64Array(numbers.length);
  const reader = new BitReader(Buffer.concat([bytes], bytes.length + 4));
  readNumbers(reader, read, numbers.length, guide);
  const bits = reader.at / numbers.length;
  expect(reader.sized()).toBe(12_345);
  return {
    changed: numbers.filter((number, at) => !Object.is(number, read[at])),
    bits,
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

test("quotients come back bit for bit, also in single precision and among other numbers", () => {
  const parts = fc.array(fc.tuple(fc.integer({ min: -5000, max: 5000 }), fc.integer({ min: 1, max: 5000 })), {
    minLength: 16,
    maxLength: 80,
  });
  fc.assert(
    fc.property(
      parts,
      fc.constantFrom(
        (a, b) => a / b,
        (a, b) => (a / b) * 100,
        (a) => a / 60,
        (a) => Math.fround(a / 100),
      ),
      fc.option(anything),
      (pairs, quotientOf, other) => {
        const numbers = pairs.map(([above, below]) => quotientOf(above, below));
        if (other !== null) numbers.push(other, Math.fround(other));
        expect(roundTrip(numbers).changed).toEqual([]);
      },
    ),
    { seed: 9, numRuns: 300 },
  );
});

const bursts = fc.record({
  seed: fc.integer({ min: 1, max: 2 ** 30 }),
  length: fc.integer({ min: 20, max: 1500 }),
  chance: fc.constantFrom(0.02, 0.3, 0.7),
  spread: fc.constantFrom(2, 50, 5000, 2 ** 30, 2 ** 48 - 1),
  other: anything,
});

/** Zeros, with spells in which some numbers are not. */
function burstsOf({ seed, length, chance, spread }) {
  const next = randomFrom(seed);
  let isBusy = true;
  return Array.from({ length }, () => {
    if (next() < 0.02) isBusy = !isBusy;
    return isBusy && next() < chance ? Math.round(spread * (2 * next() - 1) ** 3) + 0 : 0;
  });
}

test("bursts come back with any guide, and so does what follows them", () => {
  fc.assert(
    fc.property(bursts, (shape) => {
      const numbers = burstsOf(shape);
      const guide = Float64Array.from(numbers, (number, at) => (at % 50 === 0 ? shape.other : number));
      expect([roundTrip(numbers).changed, roundTrip(numbers, guide).changed]).toEqual([[], []]);
    }),
    { seed: 6, numRuns: 200 },
  );
});

test("a guide that moves in the same rows saves what it takes to say which those are", () => {
  const moves = burstsOf({ seed: 7, length: 1800, chance: 0.5, spread: 1000 }).map(Boolean);
  const counter = (stepAt) =>
    moves.reduce((all, isMoving, at) => [...all, (all.at(-1) ?? 0) + (isMoving ? stepAt(at) : 0)], []);
  const [own, guide] = [counter((at) => 1 + (at % 2)), Float64Array.from(counter((at) => 8 + (at % 7)))];
  expect(roundTrip(own, guide).bits).toBeLessThan(0.5 * roundTrip(own).bits);
});

test("any bytes give adaptive numbers or a RangeError", () => {
  const isHandled = (bytes) => {
    const numbers = new Float64Array(300);
    try {
      readAdaptive(new BitReader(bytes), numbers, 0, numbers.length);
      return numbers.every(Number.isFinite);
    } catch (error) {
      return error instanceof RangeError;
    }
  };
  const inputs = fc.sample(fc.uint8Array({ maxLength: 200, size: "max" }), { seed: 8, numRuns: 300 });
  expect(inputs.filter((bytes) => !isHandled(bytes))).toEqual([]);
});

const random = randomFrom(1);
let total = 0;

test.each([
  ["a byte of noise", () => Math.floor(256 * random()), 8.1],
  ["a counter of pages", () => (total += 4096 * Math.floor(16 * random())), 4.1],
  ["a counter above 2^53", (at) => 2 ** 60 + 2 ** 20 * at, 0.1],
  ["three packet sizes", () => (total += [66, 1514, 40_001][Math.floor(3 * random())]), 1.8],
  ["a change every minute", (at) => Math.floor(at / 60), 0.1],
  ["a counter that ticks two times in five", () => (total += Number(random() < 0.4)), 1.05],
  ["spells of noise and of rest", (at) => (at % 200 < 100 ? Math.floor(4 * random()) : 0), 1.2],
  ["percentages to two decimals", () => Math.floor(10_000 * random()) / 100, 13.7],
  ["products that are a little off a decimal", () => Math.floor(1000 * random()) * 0.1, 11.6],
  ["percentages of one large total", () => ((6e6 + Math.floor(1024 * random())) / 16_303_427) * 100, 13],
  ["ratios of two counts", () => Math.floor(1024 * random()) / (1024 + Math.floor(1024 * random())), 21.5],
  ["tenths of a degree in single precision", () => Math.fround(20 + Math.floor(256 * random()) / 10), 8.2],
  ["single-precision floats", () => Math.fround(1 + random()), 24],
])("%s takes little more than the information in it", (_, numberAt, mostBits) => {
  const { changed, bits } = roundTrip(Array.from({ length: 1800 }, (__, at) => numberAt(at)));
  expect(changed).toEqual([]);
  expect(bits).toBeLessThan(mostBits);
});

test("any bytes give numbers or a RangeError, without a write outside the column", () => {
  const bytes = fc.uint8Array({ minLength: 8, maxLength: 200, size: "max" });
  fc.assert(
    fc.property(bytes, fc.integer({ min: 1, max: 40 }), (garbage, count) => {
      const numbers = new Float64Array(count + 1).fill(7);
      try {
        readNumbers(new BitReader(garbage), numbers, count);
      } catch (error) {
        if (!(error instanceof RangeError)) throw error;
      }
      expect(numbers[count]).toBe(7);
    }),
    { seed: 1, numRuns: 20_000 },
  );
});
