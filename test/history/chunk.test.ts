import { crc32 } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { enclose, Envelope } from "../../collector/history/codec/envelope.ts";
import { draftRawChunk, readRawChunk } from "../../collector/history/codec/raw-chunk.ts";
import { Space } from "../../collector/history/codec/space.ts";
import { momentsOf } from "../../collector/history/moments.ts";
import { everySeries, sheetOfSegment } from "../../collector/history/sheet.ts";
import { layoutFromText } from "../../shared/wire/layouts.ts";
import { readSegment } from "../../shared/wire/segment.ts";
import { segmentBytes } from "./frames.ts";
import { layoutOf, segment, T0 } from "./segments.ts";

const copies = (moments) =>
  Array.from(moments, ({ time, samples }) => ({
    time,
    samples: samples
      .map(({ layout, values, deltas, elapsedMs }) => [layout.probe, elapsedMs, [...values], [...deltas]])
      .sort((a, b) => a[0].localeCompare(b[0])),
  })).filter(({ samples }) => samples.length > 0);

function encode(bytes, isFinal = true) {
  const work = draftRawChunk(sheetOfSegment({ bytes, offsetMs: T0, skipped: 0 }, everySeries, new Space()), isFinal);
  let step = work.next();
  while (!step.done) step = work.next();
  const names = [];
  const enclosed = Buffer.from(enclose(step.value, (name) => names.push(name) - 1));
  return { ...step.value, bytes: enclosed, layoutOf: (id) => layoutFromText(names[id]) };
}

const decodeChunk = (bytes, lookUp) =>
  momentsOf(readRawChunk(new Envelope({ bytes }), lookUp, everySeries, new Space()), -Infinity, Infinity);

function* sent(bytes) {
  for (const { frame, samples } of readSegment(bytes)) yield { time: T0 + frame.time, samples };
}

const small = fc.integer({ min: -3, max: 3 });
const mostly = (usual, rare) => fc.oneof({ arbitrary: usual, weight: 9 }, { arbitrary: rare, weight: 1 });
const edge = fc.constantFrom(NaN, 0, -0, 2 ** 49, 2 ** 49 - 1, 1 - 2 ** 49, 2 ** 32, 2 ** 53, 2 ** 63, -Infinity);
const anything = fc.oneof(edge, fc.double(), fc.maxSafeInteger(), fc.integer());

/** A series as [value, delta] pairs: steps of one kind from a start, with now and then a reading that fits nothing. */
const seriesOf = (length) =>
  fc
    .constantFrom(
      fc.constant(0),
      small,
      mostly(fc.constant(0), fc.nat()),
      mostly(fc.constant(100), small),
      small.map((pages) => pages * 4096),
      fc.integer({ min: -(2 ** 48), max: 2 ** 48 }),
      fc.constantFrom(2 ** 49 - 1, 1 - 2 ** 49, 0),
      anything,
    )
    .chain((step) => {
      const steps = fc.array(mostly(step, fc.oneof(step, fc.tuple(anything, anything))), {
        minLength: length,
        maxLength: length,
      });
      return fc.tuple(anything, steps, fc.boolean());
    })
    .map(([value, steps, accelerates]) => {
      let delta = 0;
      return steps.map((step) => {
        if (Array.isArray(step)) return [(value = step[0]), step[1]];
        delta = accelerates ? delta + step : step;
        return [(value += delta), delta];
      });
    });

const framesArbitrary = fc.integer({ min: 1, max: 130 }).chain((length) => {
  const each = (arbitrary) => fc.array(arbitrary, { minLength: length, maxLength: length });
  const probe = fc.record({
    series: fc.array(seriesOf(length), { maxLength: 3 }),
    runs: each(mostly(fc.constant(true), fc.constant(false))),
    elapsed: each(mostly(fc.integer({ min: 998, max: 1002 }), fc.nat())),
  });
  const gaps = each(mostly(fc.integer({ min: 998, max: 1002 }), fc.integer()));
  return fc.tuple(gaps, fc.array(probe, { maxLength: 3 })).map(([steps, probes]) => {
    const layouts = probes.map(({ series }, index) => layoutOf(`p${index}`, ...series.map((_, at) => `s${at}`)));
    let time = 0;
    return steps.map((step, row) => ({
      time: (time += step),
      samples: probes
        .map(({ series, elapsed }, index) => ({
          layout: layouts[index],
          values: Float64Array.from(series, (readings) => readings[row][0]),
          deltas: Float64Array.from(series, (readings) => readings[row][1]),
          elapsedMs: elapsed[row],
        }))
        .filter((_, index) => probes[index].runs[row]),
    }));
  });
});

test("a chunk gives back every value, delta, elapsed time and time of its segment", () => {
  fc.assert(
    fc.property(framesArbitrary, fc.boolean(), (frames, isFinal) => {
      const bytes = segmentBytes(frames);
      const chunk = encode(bytes, isFinal);
      expect(copies(decodeChunk(chunk.bytes, chunk.layoutOf))).toEqual(copies(sent(bytes)));
      const times = frames.map(({ time }) => T0 + time);
      expect([chunk.start, chunk.end]).toEqual([Math.min(...times), Math.max(...times)]);
    }),
    { seed: 2, numRuns: 150 },
  );
});

test("a series that moves with a neighbour costs almost nothing, and can be read without it", () => {
  const layout = layoutOf("p", "free", "other", "available", "used");
  const framesOf = (width) =>
    Array.from({ length: 300 }, (_, time) => {
      const free = Math.floor(1e6 * Math.sin(time * time));
      const values = [free, time, free - 77, time === 5 ? NaN : 2e6 - free].map((value, at) =>
        at < width ? value : 0,
      );
      return { time, samples: [{ layout, values, deltas: values.map(() => NaN), elapsedMs: 1 }] };
    });
  const frames = framesOf(4);
  const { bytes, layoutOf: lookUp } = encode(segmentBytes(frames));
  expect(bytes.length).toBeLessThan(encode(segmentBytes(framesOf(2))).bytes.length + 30);
  const [{ columns }] = readRawChunk(new Envelope({ bytes }), lookUp, () => [3], new Space()).tables;
  expect([...columns[0].values]).toEqual(frames.map(({ samples }) => samples[0].values[3]));
  expect(copies(decodeChunk(bytes, lookUp))).toEqual(copies(sent(segmentBytes(frames))));
});

test("the last of a long line of partners and guides can be read alone", () => {
  const layout = layoutOf("p", ...Array.from({ length: 8 }, (_, index) => `s${index}`));
  const totals = layout.series.map(() => 0);
  const frames = Array.from({ length: 600 }, (_, time) => {
    const size = Math.max(0, Math.floor(40 * Math.sin(time * time)));
    const values = totals.map((__, at) => (totals[at] += at < 4 ? size << at : size && 1 + ((time * at) % 3)));
    return { time, samples: [{ layout, values, deltas: values.map(() => NaN), elapsedMs: 1 }] };
  });
  const { bytes, layoutOf: lookUp } = encode(segmentBytes(frames));
  for (const place of layout.series.keys()) {
    const [{ columns }] = readRawChunk(new Envelope({ bytes }), lookUp, () => [place], new Space()).tables;
    expect([...columns[0].values]).toEqual(frames.map(({ samples }) => samples[0].values[place]));
  }
});

test("a probe with the most series, and a segment of thousands of frames, fit", () => {
  const layout = layoutOf("wide", ...Array.from({ length: 10_000 }, (_, index) => `s${index}`));
  const deltas = Float64Array.from(layout.series, (_, index) => index);
  const frames = [1, 2, 3, 4, 5].map((time) => ({
    time,
    samples: [{ layout, values: deltas.map((delta) => delta * time), deltas, elapsedMs: 1 }],
  }));
  for (const bytes of [segmentBytes(frames), segment(1, 5000).bytes]) {
    const chunk = encode(bytes);
    expect(copies(decodeChunk(chunk.bytes, chunk.layoutOf))).toEqual(copies(sent(bytes)));
  }
});

test("steady and missing series take a few bytes a chunk, not a byte a sample", () => {
  for (const valueAt of [() => 5e9, (sequence) => 100 * sequence, () => NaN]) {
    expect(encode(segment(1, 120, { valueAt }).bytes).bytes.length).toBeLessThan(56);
  }
});

test("one series is read without fetching the others", () => {
  const layout = layoutOf("p", ...Array.from({ length: 20 }, (_, index) => `s${index}`));
  const frames = Array.from({ length: 1000 }, (_, time) => {
    const values = layout.series.map((__, at) => Math.floor(1e6 * Math.sin((1 + at) * time * time)));
    return { time, samples: [{ layout, values, deltas: values.map(() => NaN), elapsedMs: 1 }] };
  });
  const whole = encode(segmentBytes(frames));
  const bytes = new Uint8Array(whole.bytes.length);
  let fetched = 0;
  const load = (from, to) => (fetched += whole.bytes.copy(bytes, from, from, to));
  const [{ columns }] = readRawChunk(new Envelope({ bytes, load }, "p"), whole.layoutOf, () => [7], new Space()).tables;
  expect([...columns[0].values]).toEqual(frames.map(({ samples }) => samples[0].values[7]));
  expect(fetched).toBeLessThan(bytes.length / 15);
});

test("any flipped bit and any lost tail is noticed", () => {
  const { bytes, layoutOf: lookUp } = encode(segment(1, 20).bytes);
  for (let bit = 0; bit < 8 * bytes.length; bit++) {
    const flipped = Buffer.from(bytes);
    flipped[bit >> 3] ^= 1 << (bit & 7);
    expect(() => decodeChunk(flipped, lookUp)).toThrow("checksum");
    expect(() => decodeChunk(bytes.subarray(0, bit >> 3), lookUp)).toThrow("checksum");
  }
});

test("a chunk of a later format is not guessed at", () => {
  const { bytes, layoutOf: lookUp } = encode(segment(1, 20).bytes);
  bytes[0] = 2;
  const headEnd = 5 + bytes.readUInt32LE(1);
  bytes.writeUInt32LE(crc32(bytes.subarray(0, headEnd)), headEnd);
  expect(() => decodeChunk(bytes, lookUp)).toThrow("format 2, which needs a newer Wakeherd");
});
