import type { FactValue } from "../../../shared/facts/fact.ts";
import { expandHostRange } from "../../../shared/host-range.ts";
import type { FleetNode } from "../../fleet/fleet.ts";
import { factIn, FactReader } from "./fact-reader.ts";
import { USUAL_FACTS } from "./fact-spec.ts";

type Test = (node: FleetNode, now: number) => boolean;

export interface Search {
  matches: Test;
  /** Its result changes with readings, and not only with the nodes. */
  readsFacts: boolean;
}

const shortNames = new Map(Object.entries(USUAL_FACTS));

/** The words of a search. Quotes keep spaces inside one. */
export function wordsOf(search: string): string[] {
  return [...search.matchAll(/(?:"[^"]*"?|[^\s"])+/g)].map(([word]) => word.replaceAll('"', "")).filter(Boolean);
}

function namesIn(range: string): Set<string> {
  try {
    return new Set(expandHostRange(range));
  } catch {
    // It is still being typed.
    return new Set();
  }
}

function compares(operator: string, text: string): (value: FactValue) => boolean {
  const bound = Number.parseFloat(text);
  return (value) => {
    const order = typeof value === "number" ? value - bound : String(value) === text ? 0 : NaN;
    if (operator === "!=") return order !== 0;
    return (
      (order === 0 && operator.includes("=")) ||
      (order > 0 && operator[0] === ">") ||
      (order < 0 && operator[0] === "<")
    );
  };
}

function hasProperty(node: FleetNode, key: string, value: string): boolean {
  if (key === "name" || key === "domain" || key === "role" || key === "state") {
    if (node[key].toLowerCase() === value) return true;
  }
  for (const label in node.labels) {
    if (label.toLowerCase() === key && node.labels[label]!.toLowerCase() === value) return true;
  }
  return false;
}

function textOf(node: FleetNode): string {
  let text = `${node.name} ${node.domain} ${node.role} ${node.state} ${node.addresses.join(" ")}`;
  for (const key in node.labels) text += ` ${key}=${node.labels[key]}`;
  return text.toLowerCase();
}

/**
 * Every word must hold: a comparison (`cpu>80`), an exact property (`room=b12`, `domain!=lab`), or a part of the node's
 * name, domain, role, state, addresses or labels. Host ranges add up. A missing reading meets no comparison.
 */
export function parseSearch(search: string): Search {
  const tests: Test[] = [];
  const [parts, ranges]: [string[], string[]] = [[], []];
  let readsFacts = false;
  for (const word of wordsOf(search)) {
    const [, subject = "", operator, written = ""] = /^([^!<>=]+)(!=|[<>]=?|=)(.*)$/.exec(word) ?? [];
    const [key, value] = [subject.toLowerCase(), written.toLowerCase()];
    // `disk=ssd` is a label, since nobody looks for an exact percentage.
    const spec = (/^[<>]/.test(operator ?? "") && shortNames.get(key)) || subject;
    if (operator && factIn(spec)) {
      const [reader, test] = [new FactReader(spec), compares(operator, value)];
      tests.push((node, now) => reader.read(node, now, test) !== undefined);
      readsFacts = true;
    } else if (value && (operator === "=" || operator === "!=")) {
      tests.push((node) => hasProperty(node, key, value) === (operator === "="));
    } else (word.includes("[") ? ranges : parts).push(word.toLowerCase());
  }
  if (ranges.length > 0) {
    const names = namesIn(ranges.join(" "));
    tests.push((node) => names.has(node.name.toLowerCase()));
  }
  if (parts.length > 0) {
    tests.push((node) => {
      const text = textOf(node);
      return parts.every((part) => text.includes(part));
    });
  }
  return { matches: (node, now) => tests.every((test) => test(node, now)), readsFacts };
}
