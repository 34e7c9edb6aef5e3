import { Engine, type RuleProperties } from "json-rules-engine";
import { JsonFile } from "../../shared/config/json-file.ts";
import { instancesOf, probeFacts } from "../../shared/facts/catalogue.ts";
import { CPU_MODES } from "../../shared/facts/machine/cpu.ts";
import { MEMORY_SERIES } from "../../shared/facts/machine/memory.ts";
import type { Labels } from "../../shared/node.ts";
import { compileRules } from "../../shared/rules/compile.ts";
import { Replay } from "../../shared/rules/replay.ts";
import { selects } from "../../shared/selector.ts";
import type { Sample } from "../../shared/series.ts";
import { GivenNode } from "../../cli/rules/given.ts";
import { row, type Row } from "./row.ts";

const NODES = 2000;
/** As from an aggregator: this many nodes' frames are decoded, and then judged. */
const BATCH = 50;
const TRIALS = 5;
const SECONDS_A_TRIAL = 30;
/** Long enough for every window to have a value. */
const WARM_UP_SECONDS = 310;
const PEER_NODES = 1000;

const usualTicks: Record<string, number> = { user: 150, system: 40, idle: 200 };
/** For each probe: the labels of its one instance, and each series' usual value. A counter's is its growth a second. */
const PROBES: [string, Labels, Record<string, number>][] = [
  ["cpu", {}, Object.fromEntries(CPU_MODES.map((mode) => [mode, usualTicks[mode] ?? 4]))],
  ["memory", {}, Object.fromEntries(MEMORY_SERIES.map((name) => [name, name.includes("Total") ? 16e6 : 7e6]))],
  ["load", {}, { one: 180, five: 200, fifteen: 200, cores: 4 }],
  ["disk", { device: "sda" }, { read_sectors: 4000, write_sectors: 9000, busy_ms: 300 }],
  ["network", { device: "eth0" }, { receive_bytes: 3e6, transmit_bytes: 3e6 }],
  ["filesystem", { mount: "/" }, { size_kb: 1e8, free_kb: 5e7, available_kb: 4.5e7 }],
];
const STEADY = /Total|cores|size/;

/** Each fact, with a level that the busiest nodes reach. */
const FACTS = Object.entries({
  "cpu.busyPercent": 70,
  "cpu.iowaitPercent": 2.2,
  "memory.usedPercent": 78,
  "load.one": 2.7,
  "load.perCore": 0.7,
  "disk.busyPercent": 46,
  "disk.writeBytesPerSecond": 7e6,
  "network.receiveBytesPerSecond": 4.6e6,
  "network.transmitBytesPerSecond": 4.6e6,
  "filesystem.usedPercent": 75,
});
const WINDOWS = [{ average: "5m" }, { maximum: "1m" }, { average: "1m" }, { minimum: "5m" }, { change: "5m" }];

interface Machine {
  samples: Sample[];
  step(): void;
}

/** Unlike time on the clock, it counts the garbage collector's threads, and leaves out the machine's other work. */
function cpuMicroseconds(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

/** Five rules a fact: a threshold, one with a hold, one with a second fact, a nested one, and one over a window. */
function fiftyRules(headroom: number): RuleProperties[] {
  return FACTS.flatMap(([fact, level], index) => {
    const above = (times: number, params?: object) => {
      return { fact, params, operator: "greaterThan", value: level * times * headroom };
    };
    const loaded = { fact: "load.five", operator: "greaterThan", value: 3.5 * headroom };
    const swapping = { fact: "swap.usedPercent", operator: "greaterThan", value: 85 * headroom };
    return [
      { conditions: { all: [above(1.2)] } },
      { conditions: { all: [above(1)] }, for: "1m" },
      { conditions: { all: [above(1.05), loaded] } },
      { conditions: { any: [above(1.3), { all: [above(1.1), { not: swapping }] }] } },
      { conditions: { all: [above(1, WINDOWS[index % WINDOWS.length])] } },
    ];
  }).map((rule, index) => ({ ...rule, name: `rule-${index}`, event: { type: "notify" } }));
}

/** Machines that differ in their usual values, each wandering about its own with noise on top. */
function generatedFleet(): Machine[] {
  let seed = 1;
  const random = (): number => (seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >> 0) / 2 ** 32;
  const probes = PROBES.map(([probe, labels, usual]) => ({
    layout: { probe, periodMs: 1000, series: Object.keys(usual).map((name) => ({ name, labels })) },
    usual: Object.entries(usual),
    noise: Object.keys(usual).map((name) => (STEADY.test(name) ? 0 : name.endsWith("_kb") ? 0.01 : 0.2)),
  }));
  return Array.from({ length: NODES }, () => {
    const parts = probes.map(({ layout, usual, noise }) => {
      const centres = Float64Array.from(usual, ([name, value]) => (STEADY.test(name) ? value : value * (1 + random())));
      const values = centres.slice();
      return { centres, noise, sample: { layout, values, deltas: values, elapsedMs: 1000 } };
    });
    const step = (): void => {
      for (const { centres, noise, sample } of parts) {
        for (let index = 0; index < centres.length; index++) {
          centres[index]! *= 1 + noise[index]! * 0.02 * random();
          sample.values[index] = Math.round(centres[index]! * (1 + noise[index]! * random()));
        }
      }
    };
    return { samples: parts.map(({ sample }) => sample), step };
  });
}

async function ours(specs: RuleProperties[], fleet: Machine[]): Promise<{ trials: number[]; changesASecond: number }> {
  const rules = compileRules(new JsonFile("bench.json", JSON.stringify(specs)), "bench").map(({ rule }) => rule);
  let changes = 0;
  const replay = new Replay(rules, 0, { selects, sink: { put: () => changes++, end: () => changes++ } });
  for (let id = 0; id < NODES; id++) replay.evaluator.update(new GivenNode({ id, name: `n${id}` }, [], 1000).node, 0);
  const trials = Array.from({ length: TRIALS }, () => 0);
  for (let second = -WARM_UP_SECONDS; second < TRIALS * SECONDS_A_TRIAL; second++) {
    const now = (second + WARM_UP_SECONDS) * 1000;
    if (second === 0) changes = 0;
    for (let first = 0; first < NODES; first += BATCH) {
      for (let id = first; id < first + BATCH; id++) fleet[id]!.step();
      const began = cpuMicroseconds();
      await replay.at(now, (evaluator) => {
        for (let id = first; id < first + BATCH; id++) evaluator.observe(id, fleet[id]!.samples, now);
        if (first === 0) evaluator.tick(now);
      });
      const spent = (cpuMicroseconds() - began) / NODES / SECONDS_A_TRIAL;
      if (second >= 0) trials[Math.floor(second / SECONDS_A_TRIAL)]! += spent;
    }
  }
  if (changes === 0) throw new Error("no alert changed, so the benchmark left out part of the work");
  return { trials, changesASecond: changes / TRIALS / SECONDS_A_TRIAL };
}

/** The engine is handed its facts ready-made, and each window's fact in place of the window. */
async function engineOnEverySample(specs: RuleProperties[], fleet: Machine[]): Promise<number[]> {
  const engine = new Engine(specs);
  const names = [...FACTS.map(([name]) => name), "load.five", "swap.usedPercent"];
  const valueOf = (name: string, samples: Sample[]): unknown =>
    samples.flatMap((sample) => instancesOf(probeFacts.get(name)!, sample.layout).map((each) => each.read(sample)))[0];
  const facts = fleet
    .slice(0, PEER_NODES)
    .map(({ samples }) => Object.fromEntries(names.map((name) => [name, valueOf(name, samples)])));
  const trials = [];
  for (let trial = -1; trial < TRIALS; trial++) {
    const began = cpuMicroseconds();
    for (const each of facts) await engine.run(each);
    if (trial >= 0) trials.push((cpuMicroseconds() - began) / PEER_NODES);
  }
  return trials;
}

async function measure(headroom: number, target?: Row["target"]): Promise<Row> {
  const [specs, fleet] = [fiftyRules(headroom), generatedFleet()];
  const { trials, changesASecond } = await ours(specs, fleet);
  return row({
    quantity: `50 rules, 10 over windows, on 2,000 nodes; ${Math.round(changesASecond)} alerts change a second`,
    unit: "µs of CPU/node/sample",
    ours: trials,
    peer: { name: "json-rules-engine on every sample", figure: await engineOnEverySample(specs, fleet) },
    target,
  });
}

/** An ordinary day, and then one with thresholds set so low that alerts come and go all the time. */
export async function run(): Promise<Row[]> {
  return [await measure(1.13, { atMost: 1 / 100 }), await measure(1)];
}
