import type { JsonPath } from "../config/json-file.ts";
import type { Selector } from "../selector.ts";
import { suggest } from "../suggest.ts";
import { compileInput, operandOf, type InputContext } from "./compile-input.ts";
import { comparisonFault, type Operand } from "./operators.ts";
import { fingerprint, type Comparison, type Condition, type Input, type Test } from "./rule.ts";
import type { ConditionSpec, FactSpec } from "./schema.ts";

const KINDS = ["all", "any", "not", "condition", "fact"] as const;
const COMPARISON_KEYS = ["operator", "value", "params", "path"] as const;
/** Counted with named conditions written out, which could otherwise double at each level. */
const MOST_CONDITIONS = 500;
/** Or 5,000 short rules could each use one long named condition. */
const MOST_CONDITIONS_IN_ALL = 100_000;
/** Stands in for a faulty condition, so that the rest of the file is still checked. */
const FAULTY: Condition = { all: [] };

export type Definitions = ReadonlyMap<string, { spec: ConditionSpec; at: JsonPath }>;

/** The conditions compiled so far, of a file or of several that come together. */
export interface Tally {
  conditions: number;
}

function isFactSpec(value: unknown): value is FactSpec {
  return typeof value === "object" && value !== null && "fact" in value;
}

/** Turns one rule's conditions into trees over a list of inputs, with named conditions written out. */
export class ConditionCompiler implements InputContext {
  readonly select: Selector;
  readonly fault: InputContext["fault"];
  readonly #definitions: Definitions;
  readonly #expanding = new Set<string>();
  readonly #tally: Tally;
  #count = 0;

  constructor(definitions: Definitions, select: Selector, fault: InputContext["fault"], tally: Tally) {
    this.#tally = tally;
    this.#definitions = definitions;
    this.select = select;
    this.fault = fault;
  }

  compileTest(conditions: ConditionSpec, at: JsonPath, clear?: ConditionSpec): Test {
    const inputs: Input[] = [];
    return {
      inputs,
      conditions: this.#condition(conditions, at, inputs),
      clear: clear && this.#condition(clear, [...at.slice(0, -1), "clear"], inputs),
    };
  }

  #refuse(at: JsonPath, cause: string, part?: "key"): Condition {
    this.fault(at, cause, part);
    return FAULTY;
  }

  #condition(spec: ConditionSpec, at: JsonPath, inputs: Input[]): Condition {
    if (++this.#count > MOST_CONDITIONS) {
      if (this.#count > MOST_CONDITIONS + 1) return FAULTY;
      return this.#refuse(at, `the rule is over the limit of ${MOST_CONDITIONS} conditions; split it`);
    }
    if (++this.#tally.conditions > MOST_CONDITIONS_IN_ALL) {
      if (this.#tally.conditions > MOST_CONDITIONS_IN_ALL + 1) return FAULTY;
      const limit = MOST_CONDITIONS_IN_ALL.toLocaleString("en");
      return this.#refuse(at, `the rules are over the limit of ${limit} conditions in all; split them up`);
    }
    const [kind, second] = KINDS.filter((key) => spec[key] !== undefined);
    if (!kind) return this.#refuse(at, 'a condition needs "all", "any", "not", "condition" or "fact"');
    const stray = second ?? (kind === "fact" ? undefined : COMPARISON_KEYS.find((key) => key in spec));
    if (stray) return this.#refuse([...at, stray], `"${stray}" cannot stand beside "${kind}"; nest it`, "key");

    const { name } = spec;
    const each = (list: ConditionSpec[]): Condition[] =>
      list.map((member, index) => this.#condition(member, [...at, kind, index], inputs));
    if (spec.all) return { name, all: each(spec.all) };
    if (spec.any) return { name, any: each(spec.any) };
    if (spec.not) return { name, not: this.#condition(spec.not, [...at, "not"], inputs) };
    if (spec.condition !== undefined) return this.#named(spec.condition, [...at, "condition"], inputs);
    const missing = (["operator", "value"] as const).find((key) => spec[key] === undefined);
    return missing ? this.#refuse(at, `"${missing}" is missing`) : this.#comparison(spec, at, inputs);
  }

  #named(name: string, at: JsonPath, inputs: Input[]): Condition {
    const definition = this.#definitions.get(name);
    if (!definition) {
      const remedy = suggest(name, [...this.#definitions.keys()]) || '; add it under "define" in this file';
      return this.#refuse(at, `unknown condition "${name}"${remedy}`);
    }
    if (this.#expanding.has(name)) return this.#refuse(at, `the condition "${name}" refers to itself`);
    this.#expanding.add(name);
    const condition = this.#condition(definition.spec, definition.at, inputs);
    this.#expanding.delete(name);
    return { ...condition, name };
  }

  #comparison(spec: ConditionSpec, at: JsonPath, inputs: Input[]): Comparison {
    const { name, operator = "", value } = spec;
    const left = compileInput(spec as FactSpec, at, this, value);
    const right = isFactSpec(value) ? compileInput(value, [...at, "value"], this) : undefined;
    const other: Operand = right ? operandOf(right) : { constant: value };
    const cause = comparisonFault(operator.split(":"), operandOf(left), other);
    const hasUnit = left.unit && typeof value === "string" && Number.isNaN(Number(value));
    const unit = hasUnit ? `; give it in ${left.unit}, without the unit` : "";
    if (cause) this.fault([...at, "value"], cause + unit);
    const input = positionOf(left, inputs);
    return right ? { name, input, operator, against: positionOf(right, inputs) } : { name, input, operator, value };
  }
}

const fingerprints = new WeakMap<Input, string>();

function positionOf(input: Input, inputs: Input[]): number {
  const print = fingerprint(input);
  fingerprints.set(input, print);
  const position = inputs.findIndex((each) => fingerprints.get(each) === print);
  return position < 0 ? inputs.push(input) - 1 : position;
}
