import { Engine } from "json-rules-engine";
import { JsonFile } from "../../shared/config/json-file.ts";
import { instancesOf, probeFacts } from "../../shared/facts/catalogue.ts";
import { CPU_MODES } from "../../shared/facts/machine/cpu.ts";
import { MEMORY_SERIES } from "../../shared/facts/machine/memory.ts";
import { compileRules } from "../../shared/rules/compile.ts";
import { Replay } from "../../shared/rules/replay.ts";
import { selects } from "../../shared/selector.ts";
import { fleetNode } from "../support/core.ts";
import { row, type Row } from "./row.ts";

const NODES = 2000;
const TRIALS = 5;
const SECONDS_A_TRIAL = 30;
/** Long enough for every window to have a value. */
const WARM_UP_SECONDS = 310;
const PEER_NODES = 1000;

/** For each probe: the labels of its one instance, and each series' usual value. A counter's is its growth a second. */
const PROBES = {
  cpu: [{}, Object.fromEntries(CPU_MODES.map((mode) => [mode, { user: 150, system: 40, idle: 200 }[mode] ?? 4]))],
  memory: [{}, Object.fromEntries(MEMORY_SERIES.map((name) => [name, name.includes("Total") ? 16e6 : 7e6]))],
  load: [{}, { one: 180, five: 200, fifteen: 200, cores: 4 }],
  disk: [{ device: "sda" }, { read_sectors: 4000, write_sectors: 9000, busy_ms: 300 }],
  network: [{ device: "eth0" }, { receive_bytes: 3e6, transmit_bytes: 3e6 }],
  filesystem: [{ mount: "/" }, { size_kb: 1e8, free_kb: 5e7, available_kb: 4.5e7 }],
};
const STEADY = /Total|cores|size/;

/** Each fact, with a level that about one node in a hundred is near. */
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
  "filesystem.usedPercent": 79,
});
const WINDOWS = [{ average: "5m" }, { maximum: "1m" }, { average: "1m" }, { minimum: "5m" }, { change: "5m" }];

/** Five rules a fact: a threshold, one with a hold, one with a second fact, a nested one, and one over a window. */
function fiftyRules() {
  return FACTS.flatMap(([fact, level], index) => {
    const above = (times, params?) => ({ fact, params, operator: "greaterThan", value: level * times });
    const loaded = { fact: "load.five", operator: "greaterThan", value: 2.5 };
    const swapping = { fact: "swap.usedPercent", operator: "lessThan", value: 70 };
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
function generatedFleet() {
  let seed = 1;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const layouts = Object.entries(PROBES).map(([probe, [labels, usual]]) => ({
    layout: { probe, periodMs: 1000, series: Object.keys(usual).map((name) => ({ name, labels })) },
    usual: Object.entries(usual),
  }));
  return Array.from({ length: NODES }, () => {
    const parts = layouts.map(({ layout, usual }) => {
      const centres = usual.map(([name, value]) => (STEADY.test(name) ? value : value * (0.5 + random())));
      const values = Float64Array.from(centres);
      const noise = usual.map(([name]) => (STEADY.test(name) ? 0 : name.endsWith("_kb") ? 0.01 : 0.2));
      return { centres, noise, sample: { layout, values, deltas: values, elapsedMs: 1000 } };
    });
    const step = () => {
      for (const { centres, noise, sample } of parts) {
        for (let index = 0; index < centres.length; index++) {
          centres[index] *= 1 + noise[index] * 0.02 * (random() - 0.5);
          sample.values[index] = Math.round(centres[index] * (1 + noise[index] * (random() - 0.5)));
        }
      }
    };
    return { samples: parts.map(({ sample }) => sample), step };
  });
}

async function ours(specs, fleet) {
  const rules = compileRules(new JsonFile("bench.json", JSON.stringify(specs)), "bench").map(({ rule }) => rule);
  const replay = new Replay(rules, 0, { selects });
  await replay.at(0, (evaluator) => fleet.forEach((_, id) => evaluator.update(fleetNode(id), 0)));
  const trials = Array.from({ length: TRIALS }, () => 0);
  for (let second = -WARM_UP_SECONDS; second < TRIALS * SECONDS_A_TRIAL; second++) {
    const now = (second + WARM_UP_SECONDS) * 1000;
    for (const node of fleet) node.step();
    const began = process.cpuUsage();
    await replay.at(now, (evaluator) => {
      for (let id = 0; id < NODES; id++) evaluator.observe(id, fleet[id].samples, now);
      evaluator.tick(now);
    });
    if (second >= 0) trials[Math.floor(second / SECONDS_A_TRIAL)] += microsecondsSince(began) / NODES / SECONDS_A_TRIAL;
  }
  if (replay.transitions.length === 0) throw new Error("no rule fired, so the benchmark left out part of the work");
  return trials;
}

/** The engine is handed its facts ready-made, and each window's fact in place of the window. */
async function engineOnEverySample(specs, fleet) {
  const engine = new Engine(specs.map(({ name, conditions, event }) => ({ name, conditions, event })));
  const names = [...FACTS.map(([name]) => name), "load.five", "swap.usedPercent"];
  const valueOf = (fact, samples) =>
    samples.flatMap((each) => instancesOf(fact, each.layout).map((one) => one.read(each)))[0];
  const trials = [];
  for (let trial = -1; trial < TRIALS; trial++) {
    const facts = fleet
      .slice(0, PEER_NODES)
      .map(({ samples }) => Object.fromEntries(names.map((name) => [name, valueOf(probeFacts.get(name), samples)])));
    const began = process.cpuUsage();
    for (const each of facts) await engine.run(each);
    if (trial >= 0) trials.push(microsecondsSince(began) / PEER_NODES);
  }
  return trials;
}

function microsecondsSince(began) {
  const { user, system } = process.cpuUsage(began);
  return user + system;
}

export async function run(): Promise<Row[]> {
  const [specs, fleet] = [fiftyRules(), generatedFleet()];
  return [
    row({
      quantity: "Rule evaluation: 50 rules, 10 of them over windows, on 2,000 nodes",
      unit: "CPU µs/node/sample",
      ours: await ours(specs, fleet),
      peer: { name: "json-rules-engine on every sample", figure: await engineOnEverySample(specs, fleet) },
      target: { atMost: 1 / 100 },
    }),
  ];
}
