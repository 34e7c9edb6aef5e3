import type * as z from "zod";
import { FileRefusal, type Fault, type JsonFile, type JsonPath } from "../config/json-file.ts";
import { validate } from "../config/validate.ts";
import { suggest } from "../suggest.ts";
import { ConditionCompiler, type Definitions, type Tally } from "./compile-conditions.ts";
import type { InputContext } from "./compile-input.ts";
import { compilePlan, eventParams } from "./compile-plan.ts";
import { isPlaceholder, placeholdersIn, placeholdersOf } from "./message.ts";
import type { Grouping, Input, Rule } from "./rule.ts";
import { definitionsSchema, ruleSchema, type ConditionSpec, type RuleSpec } from "./schema.ts";

const MOST_RULES = 5000;
const MOST_FAULTS = 100;
const LONGEST_NAME = 200;
/** Longer than an aggregator's failover or a restart of the collector. */
const LOCAL_AFTER_MS = 15_000;

type Report = InputContext["fault"];

export interface PlacedRule {
  rule: Rule;
  /** A fault at the rule's name. */
  fault(cause: string): Fault;
}

function openParam(inputs: readonly Input[], at: JsonPath, fault: Report): string | undefined {
  const open = inputs.flatMap((input) => (input.kind === "probe" && input.instance === undefined ? input : []));
  const [first] = open;
  const other = open.find(({ param }) => param !== first?.param);
  if (first && other) {
    const both = `each "${first.param}" of ${first.fact} and each "${other.param}" of ${other.fact}`;
    fault(at, `a rule cannot give one alert for ${both}; give one of those params`);
  }
  return first?.param;
}

function groupingOf(inputs: readonly Input[], at: JsonPath, fault: Report): Grouping | undefined {
  const groupings = inputs.flatMap((input) => (input.kind === "group" ? input.grouping : []));
  if (groupings.length < inputs.length) return undefined;
  const [first = groupings[0], ...others] = groupings.filter(({ by }) => by !== "fleet");
  if (others.some((other) => JSON.stringify(other) !== JSON.stringify(first))) {
    fault(at, "a rule about groups can use domains or one label, not both; split it");
  }
  return first;
}

function compileRule(
  spec: RuleSpec,
  at: JsonPath,
  name: string,
  definitions: Definitions,
  fault: Report,
  tally: Tally,
): Rule {
  const conditionsAt = [...at, "conditions"];
  const test = new ConditionCompiler(definitions, spec.select, fault, tally).compileTest(
    spec.conditions,
    conditionsAt,
    spec.clear,
  );
  const grouping = groupingOf(test.inputs, conditionsAt, fault);
  const eventMessage = eventParams(spec.event).message;
  const rule: Rule = {
    ...test,
    name,
    description: spec.description ?? "",
    level: spec.level,
    priority: Number(spec.priority ?? 1),
    select: spec.select,
    forMs: spec.for ?? 0,
    param: openParam(test.inputs, conditionsAt, fault),
    grouping,
    message: spec.message ?? (typeof eventMessage === "string" ? eventMessage.slice(0, 1000) : undefined),
    plan: compilePlan(spec, at, { ...test, grouping }, fault),
    local: spec.local,
    localAfterMs: spec.localAfter ?? LOCAL_AFTER_MS,
  };
  if (name.startsWith("wakeherd.")) fault([...at, "name"], 'names that start with "wakeherd." are for built-in alerts');
  if (name.length > LONGEST_NAME) fault([...at, "name"], `the name is over the limit of ${LONGEST_NAME} characters`);
  const foreign = /\{\{[^{}]*\}\}|\$\{[^{}]*\}/.exec(spec.message ?? "");
  if (foreign) fault([...at, "message"], `the message cannot quote ${foreign[0]}; use plain braces, as in {node}`);
  for (const word of placeholdersIn(spec.message ?? "").filter((each) => !isPlaceholder(each, rule))) {
    fault([...at, "message"], `the message cannot quote {${word}}${suggest(word, placeholdersOf(rule))}`);
  }
  return rule;
}

function onlyDefines(entry: unknown): boolean {
  return (
    typeof entry === "object" && entry !== null && "define" in entry && !("conditions" in entry || "event" in entry)
  );
}

/** The rules in a file, or a `FileRefusal` that places every fault. A rule with no name is named after `stem`. */
export function compileRules(source: JsonFile, stem: string, tally: Tally = { conditions: 0 }): PlacedRule[] {
  const faults = new Map<string, Fault>();
  const fault: Report = (at, cause, part) => {
    // A named condition's faults would otherwise be listed once for each use.
    if (faults.size < MOST_FAULTS) faults.set(`${at.join()} ${cause}`, source.fault(at, cause, part));
  };
  const checked = <Schema extends z.ZodType>(schema: Schema, entry: unknown, at: JsonPath): z.output<Schema> | null => {
    try {
      return faults.size < MOST_FAULTS ? validate(source, schema, entry, at) : null;
    } catch (error) {
      if (!(error instanceof FileRefusal)) throw error;
      for (const each of error.faults) faults.set(JSON.stringify(each), each);
      return null;
    }
  };

  const isList = Array.isArray(source.value);
  const entries = isList ? (source.value as unknown[]) : [source.value];
  if (entries.length > MOST_RULES)
    throw new FileRefusal([source.fault([], `over ${MOST_RULES} rules; split the file`)]);
  const definitions = new Map<string, { spec: ConditionSpec; at: JsonPath }>();
  const specs: { spec: RuleSpec; at: JsonPath }[] = [];
  let definitionsAreWhole = true;
  for (const [index, entry] of entries.entries()) {
    const at = isList ? [index] : [];
    const spec = onlyDefines(entry) ? checked(definitionsSchema, entry, at) : checked(ruleSchema, entry, at);
    if (!spec && Object.hasOwn(entry ?? {}, "define")) definitionsAreWhole = false;
    for (const [name, condition] of Object.entries(spec?.define ?? {})) {
      if (definitions.has(name)) fault([...at, "define", name], `"${name}" is defined twice; keep one`, "key");
      definitions.set(name, { spec: condition, at: [...at, "define", name] });
    }
    if (spec && "event" in spec) specs.push({ spec: spec as RuleSpec, at });
  }

  const rules = (definitionsAreWhole ? specs : []).map(({ spec, at }, index): PlacedRule => {
    const name = String(spec.name ?? (index === 0 ? stem : `${stem}#${index + 1}`));
    const rule = compileRule(spec, at, name, definitions, fault, tally);
    return { rule, fault: (cause) => source.fault([...at, "name"], cause) };
  });
  if (faults.size === 0) return rules;
  throw new FileRefusal([...faults.values()].sort((a, b) => a.line - b.line || a.column - b.column));
}

/** The faults of rules whose names are taken. If there are none, the names become this file's in `owners`. */
export function nameClashes(rules: readonly PlacedRule[], file: string, owners: Map<string, string>): Fault[] {
  const own = new Set<string>();
  const clashes = rules.flatMap((placed) => {
    const { name } = placed.rule;
    const owner = own.has(name) ? "this file" : owners.get(name);
    own.add(name);
    return owner === undefined ? [] : { placed, cause: `a rule in ${owner} is already named "${name}"; rename one` };
  });
  if (clashes.length === 0) for (const name of own) owners.set(name, file);
  return clashes.slice(0, MOST_FAULTS).map(({ placed, cause }) => placed.fault(cause));
}
