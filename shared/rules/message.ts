import type { Evidence } from "../alert.ts";
import { formatDuration } from "../duration.ts";
import type { Labels } from "../node.ts";
import { comparisonsIn, type Input, type Rule } from "./rule.ts";

const PLACEHOLDER = /\{([A-Za-z][\w.-]*)\}/g;
const LABEL_PREFIX = "labels.";
const MOST_QUOTED = 5;
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

/** What an alert is about, in the words that a message can quote. */
export interface Topic {
  /** The node's name, or a group's such as `domain lab`. */
  name: string;
  domain: string;
  labels: Labels;
}

export function placeholdersIn(message: string): string[] {
  return [...message.matchAll(PLACEHOLDER)].map(([, word]) => word!);
}

export function placeholdersOf({ inputs }: Rule): string[] {
  const params = inputs.flatMap((input) => (input.kind === "probe" && input.param) || []);
  return [...new Set(["node", "domain", "rule", "value", ...params, ...inputs.map(({ fact }) => fact)])];
}

export function isPlaceholder(word: string, rule: Rule): boolean {
  return word.startsWith(LABEL_PREFIX) || placeholdersOf(rule).includes(word);
}

/** Three digits, or a whole number. */
function formatNumber(value: number): string {
  const size = Math.abs(value);
  if (size >= 100) return String(Math.round(value));
  const scale = size >= 10 ? 10 : size >= 1 ? 100 : 1000;
  const scaled = value * scale;
  // Arithmetic is much quicker than `toPrecision`, but its own rounding can make a tie of what is none.
  const isPlain = size >= 0.1 && Math.abs(scaled % 1) !== 0.5;
  return String(isPlain ? Math.round(scaled) / scale : Number(value.toPrecision(3)));
}

export function formatValue(value: Evidence["value"], unit: string): string {
  if (typeof value !== "number") return String(value ?? "missing");
  if (unit === "percent") return `${formatNumber(value)}%`;
  if (unit === "seconds" && value < 0) return `-${formatValue(-value, unit)}`;
  if (unit === "seconds") return value >= 60 ? formatDuration(value * 1000) : `${formatNumber(value)}s`;
  if (!unit.startsWith("bytes")) return unit ? `${formatNumber(value)} ${unit}` : formatNumber(value);
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log2(Math.max(1, Math.abs(value))) / 10));
  return `${formatNumber(value / 1024 ** power)} ${BYTE_UNITS[power]}${unit.slice("bytes".length)}`;
}

/** Such as `filesystem.usedPercent (mount /home, average 5m)`. */
export function formatFact({ fact, params }: Pick<Evidence, "fact" | "params">): string {
  const pairs = Object.entries(params).map((pair) => pair.join(" "));
  return pairs.length > 0 ? `${fact} (${pairs.join(", ")})` : fact;
}

export function paramsOf(input: Input, instance: string): Labels {
  const isOpen = input.kind === "probe" && input.instance === undefined;
  return isOpen ? { [input.param!]: instance, ...input.params } : input.params;
}

export function evidenceOf({ fact }: Input, params: Labels, reading: unknown): Evidence {
  if (typeof reading === "number" || typeof reading === "boolean" || typeof reading === "string") {
    return { fact, params, value: reading };
  }
  return { fact, params, value: typeof reading === "object" ? JSON.stringify(reading).slice(0, 200) : null };
}

const compared = new WeakMap<Rule, number[]>();

function comparedIn(rule: Rule): number[] {
  let inputs = compared.get(rule);
  if (inputs) return inputs;
  inputs = [...new Set(comparisonsIn(rule.conditions).flatMap(({ input, against = input }) => [input, against]))];
  compared.set(rule, inputs);
  return inputs;
}

function plainMessage(rule: Rule, topic: Topic, evidence: readonly Evidence[], facts: readonly string[]): string {
  let message = `${topic.name}: `;
  let quoted = 0;
  for (const index of comparedIn(rule)) {
    const { value } = evidence[index]!;
    if (value === null) continue;
    message += `${quoted > 0 ? ", " : ""}${facts[index]} is ${formatValue(value, rule.inputs[index]!.unit)}`;
    if (++quoted === MOST_QUOTED) break;
  }
  return message;
}

/** An alert's message. `evidence` and `facts`, which are from `formatFact`, are in the order of the rule's inputs. */
export function messageFor(rule: Rule, topic: Topic, evidence: readonly Evidence[], facts: readonly string[]): string {
  if (rule.message === undefined) return plainMessage(rule, topic, evidence, facts);
  const valueAt = (index: number): string => formatValue(evidence[index]!.value, rule.inputs[index]!.unit);
  const words = new Map([
    ["node", topic.name],
    ["domain", topic.domain],
    ["rule", rule.name],
    ["value", valueAt(0)],
    ...Object.entries(topic.labels).map(([key, value]) => [LABEL_PREFIX + key, value] as const),
  ]);
  for (const [index, input] of rule.inputs.entries()) {
    if (!words.has(input.fact)) words.set(input.fact, valueAt(index));
    const param = input.kind === "probe" ? input.param : undefined;
    if (param && !words.has(param)) words.set(param, evidence[index]!.params[param]!);
  }
  return rule.message.replaceAll(
    PLACEHOLDER,
    (whole, word: string) => words.get(word) ?? (word.startsWith(LABEL_PREFIX) ? "" : whole),
  );
}
