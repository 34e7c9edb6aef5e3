// A rule after it has been checked: plain data, with every fact that it reads listed once and referred to by position.
import type { Step } from "../action.ts";
import type { Level } from "../alert.ts";
import type { Labels } from "../node.ts";
import type { Selector } from "../selector.ts";

/** The instance that stands for the list of all instances' values. */
export const EVERY_INSTANCE = "*";

export interface WindowShape {
  readonly kind: "average" | "minimum" | "maximum" | "change" | "forecast" | "untilFull";
  readonly ms: number;
}

interface Named {
  /** The fact and its params as the rule wrote them. */
  readonly fact: string;
  readonly params: Labels;
  readonly unit: string;
}

export interface ProbeInput extends Named {
  readonly kind: "probe";
  /** The fact that is read from each sample, which differs from `fact` if that is a forecast of it. */
  readonly reads: string;
  readonly probe: string;
  readonly param?: string;
  /** Empty for a fact that a node has once. If it is left open, the rule is judged for each instance. */
  readonly instance?: string;
  /** Of a fact of checks' metrics, only the series of this metric count. */
  readonly metric?: string;
  readonly window?: WindowShape;
  /** Equal for inputs that follow the same quantity, whatever their instance. */
  readonly signal: string;
}

export interface NodeInput extends Named {
  readonly kind: "node";
  readonly path?: string;
  /** The comparison names the state `unknown`, which for any other is missing data. */
  readonly seesUnknown: boolean;
}

export type Grouping = { readonly by: "fleet" | "domain" } | { readonly by: "label"; readonly label: string };

export interface GroupInput extends Named {
  readonly kind: "group";
  readonly grouping: Grouping;
  readonly measure: "count" | "percent" | "mean";
  readonly select: Selector;
  /** Which members count. */
  readonly where?: Test;
  readonly of?: Input;
}

export type Input = ProbeInput | NodeInput | GroupInput;

export interface Comparison {
  readonly name?: string;
  readonly input: number;
  readonly operator: string;
  /** What the input is compared with: a constant, or else another input. */
  readonly value?: unknown;
  readonly against?: number;
}

export type Condition =
  | Comparison
  | { readonly name?: string; readonly all: readonly Condition[] }
  | { readonly name?: string; readonly any: readonly Condition[] }
  | { readonly name?: string; readonly not: Condition };

export interface Test {
  readonly inputs: readonly Input[];
  readonly conditions: Condition;
  readonly clear?: Condition;
}

/** A `restart`, `start` or `stop` with an empty service takes the one that the alert is about. */
export interface RulePlan {
  readonly steps: readonly Step[];
  readonly escalation: readonly Step[];
}

export interface Rule extends Test {
  readonly name: string;
  readonly description: string;
  readonly level: Level;
  readonly priority: number;
  readonly select: Selector;
  readonly forMs: number;
  /** The param that its facts leave open, if it gives one alert per instance. */
  readonly param?: string;
  /** Set if it reads only facts about groups, and so gives one alert per group. */
  readonly grouping?: Grouping;
  readonly message?: string;
  readonly plan?: RulePlan;
  /** The agent applies it by itself while the collector is out of reach. */
  readonly local: boolean;
  /** For how long the collector must have been out of reach first. */
  readonly localAfterMs: number;
}

export function comparisonsIn(condition: Condition | undefined): Comparison[] {
  if (!condition) return [];
  if ("input" in condition) return [condition];
  if ("not" in condition) return comparisonsIn(condition.not);
  return ("all" in condition ? condition.all : condition.any).flatMap(comparisonsIn);
}

/** What a group's fact reads from each of its members. */
export function memberInputs({ where, of }: GroupInput): readonly Input[] {
  return [...(where?.inputs ?? []), ...(of ? [of] : [])];
}

/** Every input that a rule reads from nodes, through its groups too. */
export function nodeInputsOf(rule: Test): Input[] {
  return rule.inputs.flatMap((input) => (input.kind === "group" ? memberInputs(input) : input));
}

/** Text that is equal for equal parts of rules. */
export function fingerprint(part: unknown): string {
  return JSON.stringify(part, (_, value: unknown) => (value instanceof Set ? [...value] : value));
}
