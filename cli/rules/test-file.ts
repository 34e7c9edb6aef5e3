import { dirname, isAbsolute, join } from "node:path";
import { countingRangesOf, namesIn } from "../../shared/config/file-ranges.ts";
import { FileRefusal, JsonFile, type Fault, type JsonPath } from "../../shared/config/json-file.ts";
import { validate } from "../../shared/config/validate.ts";
import { Refusal } from "../../shared/refusal.ts";
import { ruleFacts } from "../../shared/rules/facts.ts";
import { testedFile } from "../../shared/rules/files.ts";
import type { Rule } from "../../shared/rules/rule.ts";
import { suggest } from "../../shared/suggest.ts";
import { expectedOf, keyOf, parseGivenFact, type GivenFact } from "./given.ts";
import { loadRules } from "./load.ts";
import { ruleTestSchema, type NodeSpec, type StepSpec, type TestSpec } from "./test-schema.ts";

const MOST_SAMPLES = 5_000_000;
const MOST_FAULTS = 100;

export interface Setting extends GivenFact {
  value: StepSpec["facts"][string];
}

export interface TestStep extends StepSpec {
  settings: Setting[];
  /** A fault at the step's expectation. */
  fault(key: "alerts" | "actions", cause: string): Fault;
}

export interface RuleTest extends Omit<TestSpec, "nodes" | "steps"> {
  rules: readonly Rule[];
  nodes: Map<string, NodeSpec>;
  steps: TestStep[];
}

function settingOf(text: string, value: Setting["value"]): Setting {
  const given = parseGivenFact(text);
  const fact = ruleFacts.get(given.fact)!;
  if (fact.param && given.instance === undefined) {
    throw new Refusal(`say which ${fact.param}, as in "${fact.name}[${fact.param === "mount" ? "/home" : "NAME"}]"`);
  }
  const type = typeof value === "object" ? "number" : typeof value;
  if (value === null || (type === fact.type && (fact.values?.includes(value as string) ?? true)))
    return { ...given, value };
  throw new Refusal(`${fact.name} is ${expectedOf(fact)}, not ${JSON.stringify(value)}`);
}

function compileTest(
  spec: TestSpec,
  at: JsonPath,
  rules: readonly Rule[],
  source: JsonFile,
  faults: Fault[],
): RuleTest {
  const fault = (path: JsonPath, cause: string, part?: "key"): void => {
    if (faults.length < MOST_FAULTS) faults.push(source.fault([...at, ...path], cause, part));
  };
  const each = <Value, Result>(
    path: JsonPath,
    record: Record<string, Value>,
    read: (key: string, value: Value) => Result[],
  ): Result[] =>
    Object.entries(record).flatMap(([key, value]) => {
      try {
        return read(key, value);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        fault([...path, key], error.message, "key");
        return [];
      }
    });
  const known = (path: JsonPath, noun: string, name: string | undefined, names: readonly string[]): void => {
    if (name !== undefined && !names.includes(name))
      fault(path, `the test has no ${noun} "${name}"${suggest(name, names)}`);
  };

  const nodes = new Map(
    each(["nodes"], spec.nodes, (range, node) => [...namesIn(range)].map((name) => [name, node] as const)),
  );
  const [nodeNames, ruleNames] = [[...nodes.keys()], rules.map(({ name }) => name)];
  const given = new Set<string>();
  const steps = spec.steps.map((step, index): TestStep => {
    const path = ["steps", index];
    if (step.at < (spec.steps[index - 1]?.at ?? 0)) fault([...path, "at"], "steps must be in order of time");
    known(
      [...path, "nodes"],
      "node",
      [...(step.nodes ?? [])].find((name) => !nodes.has(name)),
      nodeNames,
    );
    for (const key of ["alerts", "actions"] as const) {
      for (const [position, { rule, node }] of (step[key] ?? []).entries()) {
        known([...path, key, position, "rule"], "rule", rule, ruleNames);
        known([...path, key, position, "node"], "node", node, nodeNames);
      }
    }
    const settings = each([...path, "facts"], step.facts, (text, value) => {
      const setting = settingOf(text, value);
      if (typeof value === "object" && value !== null && !given.has(keyOf(setting))) {
        throw new Refusal(`${text} has no value to move from; give it one in an earlier step`);
      }
      if (value !== null) given.add(keyOf(setting));
      return [setting];
    });
    return { ...step, settings, fault: (key, cause) => source.fault([...at, ...path, key], cause) };
  });
  if (!steps.some(({ alerts, actions }) => alerts ?? actions)) {
    fault(["steps"], 'no step has "alerts" or "actions", so the test cannot fail');
  }
  if ((steps.at(-1)!.at / spec.every) * Math.max(1, nodes.size) > MOST_SAMPLES || spec.every === 0) {
    fault(["every"], `the test is over the limit of ${MOST_SAMPLES} samples; give it a longer "every"`);
  }
  return { ...spec, rules, nodes, steps };
}

/** The tests in a file, with their rules, or a `FileRefusal` that places every fault. */
export function readRuleTests(file: string): RuleTest[] {
  const source = JsonFile.read(file);
  const spec = validate(source, ruleTestSchema);
  const paths = [spec.rules ?? []].flat().map((path) => (isAbsolute(path) ? path : join(dirname(file), path)));
  const rules = loadRules(paths.length > 0 ? paths : [testedFile(file)]);
  const faults: Fault[] = [];
  const tests = countingRangesOf(source, () =>
    spec.tests.map((test, index) => compileTest(test, ["tests", index], rules, source, faults)),
  );
  if (faults.length > 0) throw new FileRefusal(faults);
  return tests;
}
