import { CPU_SERIES } from "../../agent/probes/cpu.ts";
import type { Layout } from "../../shared/series.ts";
import { segmentBytes } from "./frames.ts";

export const SEGMENT_FRAMES = 120;

/** Gives a series' change in each second. */
type Change = (random: () => number) => number;

const still: Change = () => 0;
const around =
  (mean: number, spread: number, unit = 1): Change =>
  (random) =>
    unit * Math.round(mean + spread * (random() + random() - 1));
const sometimes =
  (chance: number, change: Change): Change =>
  (random) =>
    random() < chance ? change(random) : 0;

/** A machine at work: its CPU, memory, load, two disks and two network cards, of which one each is idle. */
const traffic = [around(2e6, 1e6), around(1500, 700), still, sometimes(0.02, around(2, 1))];
const io = [around(40, 40), around(300, 300, 8), around(60, 60)].map((change) => sometimes(0.6, change));
const probes: Record<string, Change[]> = {
  cpu: [around(250, 40), still, around(40, 12), around(500, 50), around(4, 4), still, around(3, 3), still, still],
  memory: [
    still,
    around(0, 2000, 4),
    around(0, 2000, 4),
    sometimes(0.2, around(2, 2, 4)),
    around(50, 200, 4),
    still,
    still,
  ],
  load: [20, 6, 2].map((spread) => sometimes(0.2, around(0, spread))),
  disk: [...io, ...io, around(50, 50), sometimes(0.1, around(0, 2)), ...Array<Change>(7).fill(still)],
  network: [...traffic, ...traffic, ...Array<Change>(8).fill(still)],
};
const layouts = Object.entries(probes).map(([probe, changes]): Layout => ({
  probe,
  periodMs: 1000,
  series: changes.map((_, index) => ({ name: probe === "cpu" ? CPU_SERIES[index]! : `s${index}` })),
}));

export const SERIES_PER_NODE = Object.values(probes).flat().length;

function* frames(seed: number) {
  let state = 1 + 7919 * seed;
  const random = (): number => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const samples = layouts.map((layout) => ({
    layout,
    values: Float64Array.from(layout.series, () => Math.floor(2 ** (12 + 28 * random()))),
    deltas: new Float64Array(layout.series.length),
    elapsedMs: 0,
  }));
  for (let frame = 0, last = -1000; frame < SEGMENT_FRAMES; frame++) {
    const time = 1000 * frame + Math.floor(3 * random());
    for (const sample of samples) {
      sample.elapsedMs = time - last;
      probes[sample.layout.probe]!.forEach(
        (change, index) => (sample.values[index]! += sample.deltas[index] = change(random) + 0),
      );
    }
    yield { time, samples };
    last = time;
  }
}

/** Two minutes of a busy machine's 50 series, the same for the same seed. */
export function generatedSegment(seed: number): Buffer {
  return segmentBytes(frames(seed));
}
