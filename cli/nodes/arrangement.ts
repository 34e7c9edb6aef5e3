import type { Command } from "commander";
import { USUAL_FACTS } from "../../collector/api/live/fact-spec.ts";
import type { Group } from "../../collector/api/live/protocol.ts";
import { argument } from "../arguments.ts";

export interface Arrangement {
  fact?: string[];
  sort?: string;
  reverse?: boolean;
  group?: string;
}

export const PLAIN_SORTS = ["attention", "name", "domain", "role"];
export const PLAIN_GROUPS = ["domain", "role", "state"];

const shortNames = new Map(Object.entries(USUAL_FACTS));
const spelledOut = (name: string): string => shortNames.get(name) ?? name;

/** Adds the options that say which facts are shown, and in what order the nodes are. */
export function withArrangement(command: Command, usualSort: string): Command {
  const addFacts = (list: string, before: string[] = []): string[] => [...before, ...list.split(",").map(spelledOut)];
  const parseGroup = argument((text) => {
    if (/^(label:)?$/.test(text)) throw new Error("name a label, or domain, role or state");
    return PLAIN_GROUPS.includes(text) || text.startsWith("label:") ? text : `label:${text}`;
  });
  return command
    .option("--fact <facts>", "columns: cpu, memory, load, disk, any fact, or FACT:INSTANCE; with commas", addFacts)
    .option(
      "--sort <order>",
      `${PLAIN_SORTS.join(", ")}, or a fact with the highest first (default: ${usualSort})`,
      spelledOut,
    )
    .option("--reverse", "turn the order round")
    .option("--group <grouping>", "domain, role, state, or the name of a label", parseGroup);
}

/** The fact that is sorted by is always a column. */
export function orderOf({ fact = [], sort = "name", reverse = false }: Arrangement): {
  facts: string[];
  sort: string;
  descending: boolean;
} {
  const isFact = !PLAIN_SORTS.includes(sort);
  return { facts: [...new Set(isFact ? [...fact, sort] : fact)], sort, descending: isFact !== reverse };
}

export function groupHeading(by: string, { name, size, up, attention }: Group): string {
  const kind = by.replace(/^label:/, "");
  const needs = attention > 0 ? `, ${attention} need${attention === 1 ? "s" : ""} attention` : "";
  return `${name === null ? `no ${kind}` : `${kind} ${name}`}: ${up} of ${size} up${needs}`;
}
