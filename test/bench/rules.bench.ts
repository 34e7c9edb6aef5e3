import { Engine, type RuleProperties } from "json-rules-engine";
import { JsonFile } from "../../shared/config/json-file.ts";
import { instancesOf, probeFacts } from "../../shared/facts/catalogue.ts";
import { compileRules } from "../../shared/rules/compile.ts";
import { Replay } from "../../shared/rules/replay.ts";
import { selects } from "../../shared/selector.ts";
import type { Sample } from "../../shared/series.ts";
import { GivenNode } from "../../cli/rules/given.ts";
import { FACTS, fiftyRules, ORDINARY_HEADROOM } from "./fifty-rules.ts";
import { GeneratedMachine } from "./generated-machine.ts";
import { row, type Row } from "./row.ts";

const NODES = 2000;
/** As from an aggregator: this many nodes' frames are decoded, and then judged. */
const BATCH = 50;
const TRIALS = 5;
const SECONDS_A_TRIAL = 30;
/** Long enough for every window to have a value. */
const WARM_UP_SECONDS = 310;
const PEER_NODES = 1000;

/** Unlike time on the clock, it counts the garbage collector's threads, and leaves out the machine's other work. */
function cpuMicroseconds(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

async function ours(
  specs: RuleProperties[],
  fleet: GeneratedMachine[],
): Promise<{ trials: number[]; changesASecond: number }> {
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
async function engineOnEverySample(specs: RuleProperties[], fleet: GeneratedMachine[]): Promise<number[]> {
  const engine = new Engine(specs);
  const names = [...FACTS.map(([name]) => name), "load.five", "swap.usedPercent"];
  const valueOf = (name: string, samples: readonly Sample[]): unknown =>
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
  const [specs, fleet] = [fiftyRules(headroom), Array.from({ length: NODES }, (_, seed) => new GeneratedMachine(seed))];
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
  return [await measure(ORDINARY_HEADROOM, { atMost: 1 / 100 }), await measure(1)];
}
