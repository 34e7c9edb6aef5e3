import fc from "fast-check";
import { expect, test } from "vitest";
import { Recorder } from "../../agent/uplink/recorder.ts";
import { ByteWriter } from "../../shared/wire/bytes.ts";
import { readSegment } from "../../shared/wire/segment.ts";

const layout = {
  probe: "p",
  periodMs: 1000,
  series: [
    { name: "a", labels: {} },
    { name: "b", labels: { device: "é\n" } },
  ],
};
const sampleOf = (values, deltas) => ({
  layout,
  values: Float64Array.from(values),
  deltas: Float64Array.from(deltas),
  elapsedMs: 1000,
});

/** The segments that a recorder makes of one sample a second. */
function record(samples) {
  const recorder = new Recorder();
  const segments = new Map();
  for (const [second, sample] of samples.entries()) {
    const { span, frame } = recorder.record({ samples: [sample], health: [], time: 1000 * second, epoch: 1 });
    if (!segments.has(span.first)) segments.set(span.first, new ByteWriter());
    segments.get(span.first).delimited(frame);
  }
  return [...segments.values()].map((writer) => writer.view());
}

const decode = (bytes) => Array.from(readSegment(bytes), ({ samples }) => structuredClone(samples[0]));

test("any values and deltas arrive exactly", () => {
  const number = fc.oneof(fc.integer(), fc.maxSafeInteger(), fc.double()).map((value) => value + 0);
  const reading = fc.tuple(number, number).map(([value, delta]) => [value, Number.isNaN(value) ? NaN : delta]);
  const sample = fc.tuple(reading, reading).map(([a, b]) => sampleOf([a[0], b[0]], [a[1], b[1]]));
  fc.assert(
    fc.property(fc.array(sample, { minLength: 1 }), (samples) => {
      expect(record(samples).flatMap(decode)).toEqual(samples);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a counter above 2^53 keeps its exact deltas", () => {
  const samples = [0, 1, 2, 3].map((step) => sampleOf([2 ** 60, step], [1, 1]));
  expect(record(samples).flatMap(decode)).toEqual(samples);
});

test("every segment decodes alone, and a steady counter costs a byte", () => {
  const samples = Array.from({ length: 300 }, (_, step) => sampleOf([1e12 + 7 * step, 5], [7, 0]));
  const segments = record(samples);
  const [first, second, third] = segments.map((bytes) => decode(bytes).length);
  // The first is shorter by chance, which spreads a fleet's segments over time.
  expect(first).toBeGreaterThan(60);
  expect([second, first + third]).toEqual([120, 180]);
  expect(decode(segments[1])).toEqual(samples.slice(first, first + 120));
  expect([...readSegment(segments[1])][1].frame.readings).toHaveLength(1 + 2 + 2);
});

test("damaged bytes throw or decode, and never hang", () => {
  const [sound] = record([sampleOf([1, 2], [NaN, NaN]), sampleOf([2, 4], [1, 2])]);
  let refused = 0;
  for (const [at, byte] of fc.sample(fc.tuple(fc.nat(sound.length - 1), fc.nat(255)), { seed: 1, numRuns: 2000 })) {
    try {
      decode(Uint8Array.from(sound).with(at, byte));
    } catch {
      refused++;
    }
  }
  expect(refused).toBeGreaterThan(500);
});

test("layouts that keep changing start a new segment before the decoder's limit", () => {
  const series = Array.from({ length: 10_000 }, () => ({ name: "", labels: {} }));
  const zeros = new Float64Array(series.length);
  const samples = Array.from({ length: 11 }, () => ({
    layout: { ...layout, series },
    values: zeros.map(() => NaN),
    deltas: zeros,
    elapsedMs: 0,
  }));
  const segments = record(samples);
  expect(segments.map((bytes) => [...readSegment(bytes)].length)).toEqual([10, 1]);
  expect(() => [...readSegment(Buffer.concat(segments))]).toThrow(/100000 series/);
});
