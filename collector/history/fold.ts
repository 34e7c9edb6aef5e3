import { probeFacts } from "../../shared/facts/catalogue.ts";
import type { Layout } from "../../shared/series.ts";
import { ALL_TIME, Deriver } from "./derive.ts";
import type { Sheet } from "./sheet.ts";
import type { SeriesName } from "./store/shelves.ts";
import { Summary } from "./summary.ts";

const known = new WeakMap<Layout, { deriver: Deriver; names: string[] }>();

function derivationOf(layout: Layout): { deriver: Deriver; names: string[] } {
  if (!known.has(layout)) {
    const deriver = new Deriver(
      layout,
      [...probeFacts.values()].filter(({ probe }) => probe === layout.probe),
    );
    const names = deriver.derived.map(({ fact, instance }) =>
      JSON.stringify([fact.name, instance.params, layout.periodMs] satisfies SeriesName),
    );
    known.set(layout, { deriver, names });
  }
  return known.get(layout)!;
}

/**
 * Summarises every fact that has readings in a sheet, by name. Facts are folded and not raw series, because the peak of
 * a rate or a percentage cannot be had from the extremes of its counters. It pauses after each table.
 */
export function* fold({ times, tables }: Sheet, stepMs: number): Generator<void, Map<string, Summary>> {
  const summaries = new Map<string, Summary>();
  for (const table of tables) {
    const { deriver, names } = derivationOf(table.layout);
    if (names.length === 0) continue;
    const targets = names.map((name, index) => {
      if (!summaries.has(name)) summaries.set(name, new Summary(deriver.derived[index]!.fact.type === "string"));
      return summaries.get(name)!;
    });
    deriver.summarise(table, times, ALL_TIME, { stepMs, extremes: true }, (index) => targets[index]!);
    yield;
  }
  return new Map([...summaries].filter(([, summary]) => summary.length > 0));
}
