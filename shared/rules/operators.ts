import { suggest } from "../suggest.ts";
import type { RuleFact } from "./facts.ts";

const ORDERINGS = ["lessThan", "lessThanInclusive", "greaterThan", "greaterThanInclusive"];
export const OPERATORS = ["equal", "notEqual", ...ORDERINGS, "in", "notIn", "contains", "doesNotContain"];
export const DECORATORS = ["someFact", "everyFact", "someValue", "everyValue", "swap", "not"];
const MOST_DECORATORS = 6;

const habits = new Map(
  Object.entries({
    equal: ["=", "==", "===", "eq"],
    notEqual: ["!=", "!==", "ne"],
    lessThan: ["<", "lt"],
    lessThanInclusive: ["<=", "le", "lte", "lessThanOrEqual"],
    greaterThan: [">", "gt"],
    greaterThanInclusive: [">=", "ge", "gte", "greaterThanOrEqual"],
  }).flatMap(([operator, words]) => words.map((word) => [word, operator])),
);

/** Why json-rules-engine would not know an operator such as `everyFact:lessThan`. */
export function operatorFault(text: string): string | undefined {
  const words = text.split(":");
  const operator = words.pop()!;
  if (words.length > MOST_DECORATORS) return `has more decorators than the limit of ${MOST_DECORATORS}`;
  const decorator = words.find((word) => !DECORATORS.includes(word));
  if (decorator !== undefined) return `unknown decorator "${decorator}"${suggest(decorator, DECORATORS)}`;
  if (OPERATORS.includes(operator)) return undefined;
  return `unknown operator "${operator}"${suggest(habits.get(operator) ?? operator, OPERATORS)}`;
}

/** One side of a comparison. What a path picks out has the type `any`. */
export type Operand =
  | { constant: unknown }
  | { fact: string; type: RuleFact["type"] | "any"; values?: readonly string[]; isList: boolean };

const typeWords: Record<string, string> = { number: "a number", boolean: "true or false", string: "text" };

function typeOf(side: Operand): string {
  if ("fact" in side) return side.isList ? "list" : side.type;
  return Array.isArray(side.constant) ? "list" : side.constant === null ? "null" : typeof side.constant;
}

function describe(side: Operand): string {
  if ("constant" in side) return JSON.stringify(side.constant).slice(0, 60);
  if (side.type === "any") return `a part of ${side.fact}`;
  return `${side.fact} (${typeWords[typeOf(side)] ?? (side.isList ? "a list" : "an object")})`;
}

function overItems(word: string, list: Operand, check: (item: Operand) => string | undefined): string | undefined {
  if (typeOf(list) === "any") return check(list);
  if (typeOf(list) !== "list") return `${word} needs a list, not ${describe(list)}`;
  if ("fact" in list) return check({ ...list, isList: false });
  const items = list.constant as unknown[];
  if (items.length === 0) return `${word} has an empty list, so the fact would not matter`;
  return items.map((constant) => check({ constant })).find(Boolean);
}

function equalityFault(left: Operand, right: Operand): string | undefined {
  const types = [typeOf(left), typeOf(right)].filter((type) => type !== "any");
  if (types.includes("null")) return "no fact is ever null: a comparison with a missing fact is neither true nor false";
  if (types.some((type) => !typeWords[type] || type !== types[0])) {
    return `${describe(left)} can never equal ${describe(right)}`;
  }
  const [fact, other] = "fact" in left ? [left, right] : [right, left];
  if (!("fact" in fact) || !fact.values || !("constant" in other)) return undefined;
  const word = String(other.constant);
  return fact.values.includes(word) ? undefined : `${fact.fact} is never "${word}"${suggest(word, fact.values)}`;
}

function canBeOrdered(side: Operand): boolean {
  // The engine compares "80" as 80.
  const text = "constant" in side && typeof side.constant === "string" ? side.constant.trim() : "";
  return ["number", "any"].includes(typeOf(side)) || (text !== "" && Number.isFinite(Number(text)));
}

/** Why a comparison would always give the same answer, which the engine would do silently. */
export function comparisonFault(words: readonly string[], left: Operand, right: Operand): string | undefined {
  const [word = "", ...rest] = words;
  if (word === "not") return comparisonFault(rest, left, right);
  if (word === "swap") return comparisonFault(rest, right, left);
  if (word.endsWith("Fact")) return overItems(word, left, (item) => comparisonFault(rest, item, right));
  if (word.endsWith("Value")) return overItems(word, right, (item) => comparisonFault(rest, left, item));
  if (word === "in" || word === "notIn") return overItems(word, right, (item) => equalityFault(left, item));
  if (word.endsWith("qual")) return equalityFault(left, right);
  if (!ORDERINGS.includes(word)) return overItems(word, left, (item) => equalityFault(item, right));
  const unordered = [left, right].find((side) => !canBeOrdered(side));
  return unordered && `${word} needs a number, not ${describe(unordered)}`;
}
