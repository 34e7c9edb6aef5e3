// A layout travels and is stored as JSON: [probe, periodMs, [labels, [name, …]], …], one group for each run of series
// with equal labels.
import type { Labels } from "../node.ts";
import { MOST_SERIES_PER_PROBE, type Layout, type Series } from "../series.ts";

const MOST_CHARACTERS = 2 * 1024 * 1024;
const LONGEST_PERIOD_MS = 86_400_000;

const texts = new WeakMap<Layout, string>();
/** A layout stays here for as long as anything else uses it, since a fleet has as many as its nodes differ. */
const shared = new Map<string, WeakRef<Layout>>();
const unused = new FinalizationRegistry<string>((text) => shared.get(text)?.deref() ?? shared.delete(text));

export function layoutText(layout: Layout): string {
  let text = texts.get(layout);
  if (text === undefined) {
    const groups: [Labels, string[]][] = [];
    for (const { name, labels = {} } of layout.series) {
      const group = groups.at(-1);
      if (group && JSON.stringify(group[0]) === JSON.stringify(labels)) group[1].push(name);
      else groups.push([labels, [name]]);
    }
    texts.set(layout, (text = JSON.stringify([layout.probe, layout.periodMs, ...groups])));
  }
  return text;
}

const isText = (value: unknown): value is string => typeof value === "string";
const isList = (value: unknown): value is unknown[] => Array.isArray(value);

function isLabels(value: unknown): value is Labels {
  return typeof value === "object" && value !== null && Object.values(value).every(isText);
}

function parse(text: string): Layout {
  if (text.length > MOST_CHARACTERS) throw new RangeError("a layout is over 2 MiB");
  const parsed: unknown = JSON.parse(text);
  const [probe, periodMs, ...groups] = isList(parsed) ? parsed : [];
  if (!isText(probe) || typeof periodMs !== "number" || !(periodMs > 0 && periodMs <= LONGEST_PERIOD_MS)) {
    throw new RangeError("a layout has no probe or period");
  }
  const series = groups.flatMap((group): Series[] => {
    const [labels, names] = isList(group) ? group : [];
    if (!isLabels(labels) || !isList(names) || !names.every(isText)) throw new RangeError("a layout is malformed");
    return names.map((name) => ({ name, labels }));
  });
  if (series.length > MOST_SERIES_PER_PROBE) throw new RangeError(`a probe has over ${MOST_SERIES_PER_PROBE} series`);
  return { probe, periodMs, series };
}

/** Equal texts give the same object, so that like machines share their layouts and what is cached against them. */
export function layoutFromText(text: string): Layout {
  let layout = shared.get(text)?.deref();
  if (!layout) {
    layout = parse(text);
    texts.set(layout, text);
    shared.set(text, new WeakRef(layout));
    unused.register(layout, text);
  }
  return layout;
}
