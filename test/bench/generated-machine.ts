import { CPU_MODES } from "../../shared/facts/machine/cpu.ts";
import { MEMORY_SERIES } from "../../shared/facts/machine/memory.ts";
import type { Labels } from "../../shared/node.ts";
import type { Layout, Sample } from "../../shared/series.ts";

const usualTicks: Record<string, number> = { user: 150, system: 40, idle: 200 };
const way = (name: string) => ({
  [`${name}_bytes`]: 3e6,
  [`${name}_packets`]: 2500,
  [`${name}_errs`]: 0,
  [`${name}_drop`]: 0,
});
const transfers = (name: string, sectors: number) => ({
  [`${name}s`]: sectors / 64,
  [`${name}s_merged`]: 5,
  [`${name}_sectors`]: sectors,
  [`${name}_ms`]: 60,
});

/** For each probe: the labels of its one instance, and each series' usual value. A counter's is its growth a second. */
const PROBES: [string, Labels, Record<string, number>][] = [
  ["cpu", {}, { ...Object.fromEntries(CPU_MODES.map((mode) => [mode, usualTicks[mode] ?? 4])), cores: 4 }],
  ["memory", {}, Object.fromEntries(MEMORY_SERIES.map((name) => [name, name.includes("Total") ? 16e6 : 7e6]))],
  ["load", {}, { one: 180, five: 200, fifteen: 200, cores: 4 }],
  [
    "disk",
    { device: "sda" },
    {
      ...transfers("read", 4000),
      ...transfers("write", 9000),
      busy_ms: 300,
      weighted_ms: 400,
      flushes: 20,
      flush_ms: 15,
    },
  ],
  ["network", { device: "eth0" }, { ...way("receive"), ...way("transmit") }],
  [
    "filesystem",
    { mount: "/", device: "/dev/sda1", type: "ext4" },
    { size_kb: 1e8, free_kb: 5e7, available_kb: 4.5e7, inodes: 6e6, inodes_free: 3e6, read_only: 0, stuck: 0 },
  ],
];
const STEADY = /Total|cores|size|inodes/;
const COUNTING = new Set(["cpu", "disk", "network"]);

const probes = PROBES.map(([probe, labels, usual]) => {
  const names = Object.keys(usual);
  return {
    layout: { probe, periodMs: 1000, series: names.map((name) => ({ name, labels })) } satisfies Layout,
    usual: Object.values(usual),
    noise: names.map((name) => (STEADY.test(name) ? 0 : name.endsWith("_kb") ? 0.01 : 0.2)),
    counts: names.map((name) => COUNTING.has(probe) && !STEADY.test(name)),
  };
});

export const SERIES_PER_MACHINE = probes.flatMap(({ usual }) => usual).length;

/** A busy machine's six core probes. Machines differ in their usual values, and wander about them with noise on top. */
export class GeneratedMachine {
  readonly samples: readonly Sample[];
  readonly #centres: Float64Array[];
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x9e_37_79_b1);
    this.#centres = probes.map(({ usual, noise }) =>
      Float64Array.from(usual, (value, index) => (noise[index] ? value * (1 + this.#random()) : value)),
    );
    this.samples = probes.map(({ layout, usual }) => ({
      layout,
      values: Float64Array.from(usual, (value) => value * 86_400),
      deltas: new Float64Array(usual.length),
      elapsedMs: 1000,
    }));
    this.step();
  }

  /** Moves on by a second. */
  step(): readonly Sample[] {
    for (let probe = 0; probe < probes.length; probe++) {
      const { noise, counts } = probes[probe]!;
      const { values, deltas } = this.samples[probe]!;
      const centres = this.#centres[probe]!;
      for (let index = 0; index < centres.length; index++) {
        centres[index]! *= 1 + noise[index]! * 0.02 * this.#random();
        const reading = Math.round(centres[index]! * (1 + noise[index]! * this.#random()));
        values[index]! += deltas[index] = counts[index] ? reading : reading - values[index]!;
      }
    }
    return this.samples;
  }

  /** From -0.5 to 0.5. */
  #random(): number {
    return (this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) | 0) / 2 ** 32;
  }
}
