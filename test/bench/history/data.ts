import { createSocket } from "node:dgram";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { machineProbes } from "../../../agent/probes/list.ts";
import { ProbeRunner } from "../../../agent/probes/runner.ts";
import { readCsv } from "../../../shared/csv.ts";
import { defaultProbesConfig } from "../../../shared/probes/defaults.ts";
import type { Layout } from "../../../shared/series.ts";
import { emptySample } from "../../../shared/wire/readings.ts";
import { segmentBytes } from "../../history/frames.ts";
import { SEGMENT_FRAMES, segmentsOf } from "../../history/generated.ts";
import { memoryLog } from "../../support/core.ts";

/** One node's segments, two minutes each, with times from 0. */
export type Recording = Uint8Array[];

/** By what the report calls them. */
export type Recordings = Record<string, Recording>;

export interface NodeData {
  segments: Recording;
  /** Unix ms of its time 0. */
  offsetMs: number;
  /** The peers get the very times of its frames. Otherwise they get even seconds, which they compress best. */
  exactTimes?: boolean;
}

/**
 * Sends to itself on loopback in a part of the ticks. Such a counter gets the codes that are slowest to read, whereas
 * an idle machine's would never move.
 */
async function chatter(): Promise<{ tick(): void; close(): void }> {
  const socket = createSocket("udp4");
  await once(socket.bind(0, "127.0.0.1"), "listening");
  const random = randomFrom(1);
  const tick = (): void => {
    for (let left = random() < 0.4 ? 1 + Math.floor(20 * random() ** 4) : 0; left > 0; left--) {
      socket.send(Buffer.alloc(random() < 0.5 ? 100 : Math.ceil(1400 * random())), socket.address().port, "127.0.0.1");
    }
  };
  return { tick, close: () => socket.close() };
}

/**
 * This machine's default probes, read every `tickMs` and stamped as if that were a second, with the lateness that each
 * tick really had.
 */
export async function record(segmentCount: number, tickMs: number, hasTraffic: boolean): Promise<Recording> {
  const probes = machineProbes(defaultProbesConfig, { procfs: "/proc", sysfs: "/sys" });
  const runner = new ProbeRunner(probes, memoryLog(), () => {});
  const traffic = await chatter();
  const segments: Recording = [];
  for (let tick = 0, due = performance.now(); segments.length < segmentCount;) {
    const frames = [];
    for (; frames.length < SEGMENT_FRAMES; tick++) {
      due = Math.max(due + tickMs, performance.now());
      if (hasTraffic) traffic.tick();
      await sleep(due - performance.now());
      const time = 1000 * tick + Math.min(500, Math.max(0, performance.now() - due));
      const samples = runner
        .collect(time)
        .map((sample) => ({ ...sample, values: sample.values.slice(), deltas: sample.deltas.slice() }));
      frames.push({ time, samples });
    }
    segments.push(segmentBytes(frames));
  }
  runner.close();
  traffic.close();
  return segments;
}

/** Series of any values, as a probe whose every series is also a fact, so that the tiers hold them too. */
function recordingOf(segmentCount: number, series: readonly ((second: number) => number)[]): Recording {
  const layout: Layout = {
    probe: "checks",
    periodMs: 1000,
    series: series.map((_, index) => ({ name: "check_status", labels: { name: `s${index}` } })),
  };
  const sample = emptySample(layout);
  return segmentsOf(segmentCount, (second) => {
    series.forEach((valueAt, index) => {
      const value = valueAt(second);
      sample.deltas[index] = value - sample.values[index]!;
      sample.values[index] = value;
    });
    return [sample];
  });
}

export function randomFrom(seed: number): () => number {
  let state = 1 + 7919 * seed;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** Wanders about 1, with noise on top. */
export function wandering(random: () => number, noise: number): () => number {
  let level = 1;
  return () => (level += 0.001 * (1 - level) + 0.01 * (random() - 0.5)) * (1 + noise * (random() + random() - 1));
}

/** What plugins and exporters print: decimals of a few digits, products and sums of those, and single precision. */
export function decimalFloats(seed: number, segmentCount: number): Recording {
  const random = randomFrom(seed);
  const kinds = (): (() => number)[] => {
    const [slow, noisy] = [wandering(random, 0.01), wandering(random, 0.3)];
    let seconds = 1000 * Math.round(1000 * random());
    return [
      () => Number((55 * slow()).toFixed(1)),
      () => Number((40 * noisy()).toFixed(2)),
      () => Math.round(20_000 * noisy()) * 0.002,
      () => Number((0.02 * noisy() ** 4).toFixed(6)),
      () => (seconds += Math.round(30 * noisy()) / 100),
      () => Math.fround(230 * slow()),
    ];
  };
  return recordingOf(segmentCount, Array.from({ length: 4 }, kinds).flat());
}

/** Quotients that use all 53 bits. */
export function fullFloats(seed: number, segmentCount: number): Recording {
  const random = randomFrom(seed);
  return recordingOf(
    segmentCount,
    Array.from({ length: 24 }, () => wandering(random, 0.3)),
  );
}

/** The last column of each file, a row a second. A node has at least 24 series, so files repeat, each time from another row. */
export function fromCsv(files: readonly string[]): Recording {
  const columns = files.map((file) => {
    const table = readCsv(file);
    return table.numbers(table.rows[0]!.cells.length - 1);
  });
  const rows = Math.max(...columns.map(({ length }) => length));
  return recordingOf(
    Math.ceil(rows / SEGMENT_FRAMES),
    Array.from({ length: columns.length * Math.ceil(24 / columns.length) }, (_, index) => {
      const column = columns[index % columns.length]!;
      return (second) => (second < column.length ? (column[(second + 157 * index) % column.length] ?? NaN) : NaN);
    }),
  );
}
