// The page imports this file too, so it stays clear of the catalogue.
import type { FactDescription, FactValue } from "../../../shared/facts/fact.ts";

/** The table's usual columns, whose short names also serve in a search. */
export const USUAL_FACTS = {
  cpu: "cpu.busyPercent",
  memory: "memory.usedPercent",
  load: "load.one",
  disk: "filesystem.usedPercent",
};

/** `filesystem.usedPercent:/home` is one instance of a fact. */
export function splitFactSpec(spec: string): [name: string, instance: string | undefined] {
  const colon = spec.indexOf(":");
  return colon < 0 ? [spec, undefined] : [spec.slice(0, colon), spec.slice(colon + 1)];
}

/** Of most facts the highest instance is the one to worry about. */
export function isLowWorse(name: string): boolean {
  return /\.(?:up$|available)/.test(name);
}

/** A word counts as its place among the fact's `values`. */
export function magnitudeOf({ values }: Pick<FactDescription, "values">, value: FactValue): number {
  return typeof value === "string" ? (values?.indexOf(value) ?? 0) : Number(value);
}
