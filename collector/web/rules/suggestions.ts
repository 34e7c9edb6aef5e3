import { findNodeAtLocation, getLocation, parseTree, type JSONPath, type Node } from "jsonc-parser";
import { LEVELS } from "../../../shared/alert.ts";
import type { VocabularyJson } from "../../alerts/editing/json.ts";

export interface Suggestion {
  label: string;
  /** As it goes into the file. */
  json: string;
  detail?: string;
  info?: string;
}

export interface Suggestions {
  /** The word or the text in quotes that a suggestion replaces. */
  from: number;
  to: number;
  isKey: boolean;
  options: Suggestion[];
}

type Place = keyof VocabularyJson["keys"] | "define" | "reference" | "eventParams" | "labels";

/** What the value of each key is, in each kind of object. */
const INSIDE: Partial<Record<Place, Record<string, Place>>> = {
  rule: {
    conditions: "condition",
    clear: "condition",
    define: "define",
    select: "select",
    event: "event",
    next: "event",
    escalation: "event",
  },
  condition: { all: "condition", any: "condition", not: "condition", params: "params", value: "reference" },
  reference: { params: "params" },
  params: { where: "condition", of: "reference", select: "select" },
  event: { params: "eventParams" },
  select: { labels: "labels" },
};
const WINDOWS = ["average", "minimum", "maximum", "change", "forecast"];
const DURATIONS = ["30s", "1m", "5m", "15m", "1h"];

const texts = (words: readonly string[] = []): Suggestion[] =>
  words.map((label) => ({ label, json: JSON.stringify(label) }));
const BOOLEANS = ["true", "false"].map((label) => ({ label, json: label }));

interface Spot {
  place: Place;
  words: VocabularyJson;
  /** The fact and the action that the object, or the one around it, names. */
  fact: VocabularyJson["facts"][number] | undefined;
  action: unknown;
  defined: string[];
}

function keysAt({ place, words, fact, action }: Spot): string[] {
  if (place === "define") return [];
  if (place === "labels") return Object.keys(words.fleet.labels);
  if (place === "reference") return ["fact", "params", "path"];
  if (place === "eventParams")
    return action === "run" ? ["command"] : /start|stop/.test(String(action)) ? ["service"] : ["message"];
  return place === "params" && fact ? fact.params : Object.keys(words.keys[place]);
}

function valuesAt({ place, words, fact, defined }: Spot, key: string): Suggestion[] {
  const { fleet, operators, decorators } = words;
  if (place === "labels") return texts(Object.hasOwn(fleet.labels, key) ? fleet.labels[key] : []);
  if (place === "params" && key === fact?.param) return texts([...fact.instances, "*"]);
  if (key === "fact" || key === "of") {
    return words.facts.map(({ name, unit, type, description }) => ({
      ...texts([name])[0]!,
      detail: unit || type,
      info: description,
    }));
  }
  if (key === "operator")
    return texts([...operators, ...decorators.flatMap((each) => operators.map((name) => `${each}:${name}`))]);
  if (key === "value") return fact?.type === "boolean" ? BOOLEANS : texts(fact?.values);
  if (key === "local" || key === "emergency") return BOOLEANS;
  if (["for", "localAfter", "over", ...WINDOWS].includes(key)) return texts(DURATIONS);
  const lists = new Map<string, readonly string[]>([
    ["level", LEVELS],
    ["type", words.actions],
    ["service", fleet.services],
    ["command", fleet.commands],
    ["domain", fleet.domains],
    ["label", Object.keys(fleet.labels)],
    ["condition", defined],
  ]);
  return texts(lists.get(key));
}

/** What can stand at an offset of a rule file, which may be broken there, as it is while someone types. */
export function suggestionsAt(text: string, offset: number, words: VocabularyJson): Suggestions | undefined {
  const line = text.slice(text.lastIndexOf("\n", offset - 1) + 1, offset);
  const bare = line.replaceAll(/"(?:[^"\\]|\\.)*"/g, (string) => "=".repeat(string.length));
  if (/^[^"]*\/[/*]/.test(bare)) return undefined;
  const quote = bare.indexOf('"');
  const from = offset - (quote < 0 ? /[\w.]*$/.exec(bare)![0].length : bare.length - quote);
  const to = offset + ((quote < 0 ? /^[\w.]*/ : /^[^"\s,]*"/).exec(text.slice(offset, offset + 200))?.[0].length ?? 0);

  const { path, isAtPropertyKey: isKey } = getLocation(text.slice(0, from), from);
  const owner: JSONPath = path.slice(
    0,
    Math.max(
      0,
      path.findLastIndex((step) => typeof step === "string"),
    ),
  );
  let place: Place | undefined = "rule";
  for (const step of owner) {
    if (typeof step === "string") place = place === "define" ? "condition" : place && INSIDE[place]?.[step];
  }
  // A sound stand-in for the word, so that the keys after it are found too.
  const root = parseTree(
    `${text.slice(0, from)}${isKey && !/^\s*:/.test(text.slice(to)) ? '"":0,' : '""'}${text.slice(to)}`,
  );
  if (typeof place !== "string" || !root || (isKey && typeof path.at(-1) !== "string")) return undefined;
  const about = place === "params" || place === "eventParams" ? owner.slice(0, -1) : owner;
  const named = (key: string): unknown => findNodeAtLocation(root, [...about, key])?.value;
  const keysOf = (node: Node, at: JSONPath): string[] =>
    findNodeAtLocation(node, at)?.children?.map(({ children }) => String(children?.[0]?.value)) ?? [];
  const defined = (root.type === "array" ? root.children! : [root]).flatMap((entry) => keysOf(entry, ["define"]));
  const spot = {
    place,
    words,
    fact: words.facts.find(({ name }) => name === named("fact")),
    action: named("type"),
    defined,
  };

  if (!isKey) return { from, to, isKey, options: valuesAt(spot, String(path[owner.length])) };
  const taken = keysOf(root, owner);
  const infos: Record<string, string> | undefined = words.keys[place as keyof typeof words.keys];
  const options = texts(keysAt(spot).filter((key) => !taken.includes(key))).map((each) => ({
    ...each,
    info: infos?.[each.label],
  }));
  return { from, to, isKey, options };
}
