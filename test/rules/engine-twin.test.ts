// The evaluator, which remembers verdicts by band, against json-rules-engine run on the rule as written for every sample.
import fc from "fast-check";
import { Engine } from "json-rules-engine";
import { expect, test } from "vitest";
import { bindGiven, GivenNode } from "../../cli/rules/given.ts";
import { Replay } from "../../shared/rules/replay.ts";
import { compile } from "./rig.ts";

const NUMBERS = ["cpu.busyPercent", "load.one", "load.five"];
const CORES = ["0", "1", "2"];
const GIVEN = [
  ...NUMBERS.map((fact) => ({ fact })),
  ...CORES.map((instance) => ({ fact: "cpu.coreBusyPercent", instance })),
  { fact: "service.up", instance: "web" },
  { fact: "service.state", instance: "web" },
];

const constant = fc.integer({ min: 0, max: 4 });
const constants = fc.array(constant, { minLength: 1, maxLength: 3 });
const reading = fc.integer({ min: -1, max: 9 }).map((halves) => halves / 2);
const state = fc.constantFrom("running", "failed", "stopped");
const number = fc.constantFrom(...NUMBERS);
const plain = fc.constantFrom(
  "equal",
  "notEqual",
  "lessThan",
  "lessThanInclusive",
  "greaterThan",
  "greaterThanInclusive",
);
const decorated = (...prefixes) => fc.tuple(fc.constantFrom(...prefixes), plain).map((words) => words.join(""));
const comparison = (fact, operator, value, params?) =>
  fc.record({ fact, operator, value, params: fc.constant(params) });
const [cores, everyCore, web] = [fc.constant("cpu.coreBusyPercent"), { core: "*" }, { name: "web" }];

const leaf = fc.oneof(
  comparison(number, decorated("", "not:", "swap:"), fc.oneof(constant, fc.record({ fact: number }))),
  comparison(number, fc.constantFrom("lessThan", "greaterThanInclusive"), constant.map(String)),
  comparison(
    number,
    fc.oneof(decorated("someValue:", "everyValue:not:"), fc.constantFrom("in", "notIn", "swap:contains")),
    constants,
  ),
  comparison(cores, decorated("someFact:", "everyFact:"), fc.oneof(constant, fc.record({ fact: number })), everyCore),
  comparison(cores, fc.oneof(decorated("everyFact:someValue:"), fc.constant("everyFact:in")), constants, everyCore),
  comparison(cores, fc.constantFrom("contains", "doesNotContain"), constant, everyCore),
  comparison(fc.constant("service.up"), fc.constantFrom("equal", "notEqual"), fc.boolean(), web),
  comparison(
    fc.constant("service.state"),
    fc.constantFrom("in", "notIn"),
    fc.array(state, { minLength: 1, maxLength: 2 }),
    web,
  ),
);
const { tree } = fc.letrec((tie) => {
  const members = fc.array(tie("tree"), { minLength: 1, maxLength: 3 });
  const branches = [fc.record({ all: members }), fc.record({ any: members }), fc.record({ not: tie("tree") })];
  return { tree: fc.oneof({ maxDepth: 3 }, leaf, leaf, ...branches) };
});
const rules = fc
  .array(tree, { minLength: 1, maxLength: 3 })
  .map((trees) =>
    trees.map((each, index) => ({ name: `r${index}`, conditions: { all: [each] }, event: { type: "x" } })),
  );
const rows = (maybe) =>
  fc.array(fc.tuple(...[...NUMBERS, ...CORES].map(() => maybe(reading)), maybe(fc.boolean()), maybe(state)), {
    minLength: 12,
    maxLength: 25,
  });

function factsOf(row) {
  const values = row.slice(3, 6);
  const all = values.includes(undefined) ? undefined : values;
  return { ...Object.fromEntries(GIVEN.map(({ fact }, index) => [fact, row[index]])), "cpu.coreBusyPercent": all };
}

async function engineSays(conditions, facts) {
  return (await new Engine([{ conditions, event: { type: "x" } }]).run(facts)).events.length > 0;
}

/** Three-valued logic by the book, with the engine deciding each comparison that has its data. */
async function kleene(condition, facts) {
  if (condition.fact) {
    const names = [condition.fact, condition.value.fact ?? condition.fact];
    return names.some((name) => facts[name] === undefined)
      ? 0.5
      : Number(await engineSays({ all: [condition] }, facts));
  }
  if (condition.not) return 1 - (await kleene(condition.not, facts));
  const members = await Promise.all((condition.all ?? condition.any).map((member) => kleene(member, facts)));
  return condition.all ? Math.min(...members) : Math.max(...members);
}

/** What the sink is told of each rule. With `atOnce`, every row is sent before the engine has answered for the first. */
async function evaluatorSays(specs, samples, atOnce) {
  const heard = specs.map(() => []);
  const listOf = (key) => heard[/\|r(\d)/.exec(key)[1]];
  const sink = { put: ({ key, state }) => listOf(key).push(state), end: (key, ending) => listOf(key).push(ending) };
  const replay = new Replay(compile(specs), 0, { selects: () => true, bind: bindGiven, sink });
  const node = new GivenNode({ id: 1, name: "n1" }, GIVEN, 1000);
  const states = [];
  for (const [second, row] of samples.entries()) {
    GIVEN.forEach((given, index) => node.set(given, row[index]));
    node.play(replay.evaluator, second * 1000, 1000);
    if (!atOnce) await replay.at(0, () => {});
    states.push(specs.map(({ name }) => [...replay.alerts.values()].find(({ rule }) => rule === name)?.state));
  }
  await replay.at(0, () => {});
  return { heard, states };
}

test("with all data, a rule is firing after exactly the samples on which the engine passes it", async () => {
  await fc.assert(
    fc.asyncProperty(
      rules,
      rows((value) => value),
      async (specs, samples) => {
        const expected = [];
        for (const row of samples) {
          const passes = await Promise.all(specs.map(({ conditions }) => engineSays(conditions, factsOf(row))));
          expected.push(passes.map((passed) => (passed ? "firing" : undefined)));
        }
        expect((await evaluatorSays(specs, samples, false)).states).toEqual(expected);
      },
    ),
    { seed: 7, numRuns: 120 },
  );
});

test("with gaps, alerts follow three-valued logic, whether or not samples have to wait for the engine", async () => {
  await fc.assert(
    fc.asyncProperty(
      rules,
      rows((value) => fc.option(value, { nil: undefined })),
      async (specs, samples) => {
        let open = specs.map(() => undefined);
        const expected = [];
        for (const row of samples) {
          const truths = await Promise.all(specs.map(({ conditions }) => kleene(conditions, factsOf(row))));
          open = truths.map((truth, index) =>
            truth === 1 ? "firing" : truth === 0 ? undefined : open[index] && "unknown",
          );
          expected.push(open);
        }
        const inTurn = await evaluatorSays(specs, samples, false);
        expect(inTurn.states).toEqual(expected);
        expect((await evaluatorSays(specs, samples, true)).heard).toEqual(inTurn.heard);
      },
    ),
    { seed: 8, numRuns: 80 },
  );
});
