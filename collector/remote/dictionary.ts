import type { Fact } from "../../shared/facts/fact.ts";
import type { Labels } from "../../shared/node.ts";
import type { Layout, Series } from "../../shared/series.ts";
import { exposureOf, metricOf, type Exposure } from "../metrics/metric.ts";
import { Table } from "../metrics/table.ts";
import type { Database } from "../storage/database.ts";

const STAND_IN = "\u{1}stand-in";
const MOST_REMEMBERED = 50_000;

/** How the metrics of one kind turn back into the raw series that they came from. */
export interface Entry {
  probe: string;
  periodMs: number;
  series: string;
  /** The raw labels that the metric's name stands for. */
  implied: Labels;
  metric: string;
  /** The metric's labels that the series' name stands for, such as the `mode` of CPU time. */
  fixed: Labels;
  /** The raw name of each other label of the metric. */
  renamed: Labels;
  /** The metric's value for a raw 1. */
  scale: number;
}

/** Facts need every raw series, so one that cannot be told from its name outside is sent under its probe's. */
function rawExposure(probe: string, series: Series): Exposure {
  const name = `wakeherd_raw_${probe}`;
  return { name, family: { name, type: "untyped", help: "" }, labels: { raw_series: series.name, ...series.labels } };
}

const anyExposure: typeof rawExposure = (probe, series) => exposureOf(probe, series) ?? rawExposure(probe, series);

/** Finds out what becomes of each label by changing it, so that names are defined in one direction only. */
function entryOf({ probe, periodMs }: Layout, series: Series, expose: typeof rawExposure): Entry {
  const exposure = expose(probe, series);
  const metric = metricOf(exposure);
  const fixed = new Map(Object.entries(metric.labels));
  const [implied, renamed] = [new Map<string, string>(), new Map<string, string>()];
  for (const [label, value] of Object.entries(series.labels ?? {})) {
    const changed = metricOf(expose(probe, { ...series, labels: { ...series.labels, [label]: STAND_IN } }));
    const outside = Object.keys(changed.labels).find((name) => changed.labels[name] === STAND_IN);
    if (outside && metricOf({ ...changed, labels: { ...changed.labels, [outside]: value } }).key === metric.key) {
      renamed.set(outside, label);
      fixed.delete(outside);
    } else implied.set(label, value);
  }
  return {
    probe,
    periodMs,
    series: series.name,
    implied: Object.fromEntries(implied),
    metric: metric.name,
    fixed: Object.fromEntries(fixed),
    renamed: Object.fromEntries(renamed),
    scale: exposure.convert?.(1) ?? 1,
  };
}

/** Names the series that go to the store, and remembers each kind, so that they can be read back long after. */
export class Dictionary {
  readonly #database: Database;
  readonly #tables = new WeakMap<Layout, Table>();
  readonly #entered = new Map<string, boolean>();

  constructor(database: Database) {
    this.#database = database;
    database.migrate("remote dictionary", [
      `CREATE TABLE remote_dictionary (
         metric TEXT, entry TEXT, probe TEXT NOT NULL, example TEXT NOT NULL, PRIMARY KEY (metric, entry)
       ) STRICT;
       CREATE INDEX remote_dictionary_by_probe ON remote_dictionary (probe);`,
    ]);
  }

  tableOf(layout: Layout): Table {
    let table = this.#tables.get(layout);
    if (!table) {
      table = new Table(layout, (series) =>
        this.#enter(layout, series) ? rawExposure(layout.probe, series) : undefined,
      );
      this.#tables.set(layout, table);
    }
    return table;
  }

  /** The entries of the metrics that a fact is derived from. Other probes may share one, as a scraped node_exporter does. */
  entriesFor(fact: Fact): Entry[] {
    const database = this.#database;
    database.flush();
    const kinds = database.all<{ metric: string; example: string }>(
      "SELECT metric, example FROM remote_dictionary WHERE probe = ?",
      fact.probe,
    );
    const series = kinds.map(({ example }) => JSON.parse(example) as Series);
    const instances = fact.bind({ probe: fact.probe, periodMs: 1000, series });
    // A flag may stand for the absence of its series, which only the others' presence shows.
    const isNarrow = fact.type === "number" && instances.every(({ places }) => places);
    const needed = isNarrow ? instances.flatMap(({ places }) => places!.map((place) => kinds[place]!)) : kinds;
    const sql = "SELECT entry FROM remote_dictionary WHERE metric IN (SELECT value FROM json_each(?))";
    const rows = database.all<{ entry: string }>(sql, JSON.stringify(needed.map(({ metric }) => metric)));
    return rows.map(({ entry }) => JSON.parse(entry) as Entry);
  }

  /** Stores how a series is read back, and says whether that takes a raw copy. */
  #enter(layout: Layout, series: Series): boolean {
    const key = JSON.stringify([layout.probe, layout.periodMs, series]);
    let isRaw = this.#entered.get(key);
    if (isRaw !== undefined) return isRaw;
    const named = exposureOf(layout.probe, series) && entryOf(layout, series, anyExposure);
    // A label that does not show outside, such as a sensor's name, may differ between nodes. Those with __ name nothing.
    isRaw = !named || Object.keys(named.implied).some((label) => !label.startsWith("__"));
    if (this.#entered.size >= MOST_REMEMBERED) this.#entered.clear();
    this.#entered.set(key, isRaw);
    const entry = isRaw ? entryOf(layout, series, rawExposure) : named!;
    const text = JSON.stringify(entry);
    this.#database.writeSoon(`remote entry ${text}`, () => {
      const row = [entry.metric, text, entry.probe, JSON.stringify(series)];
      this.#database.run("INSERT OR IGNORE INTO remote_dictionary VALUES (?, ?, ?, ?)", ...row);
    });
    return isRaw;
  }
}

/** The entry that fits a series of the store best. A store may add labels of its own, and drops empty ones. */
export function entryFor(entries: readonly Entry[], labels: Labels): Entry | undefined {
  let best: { entry: Entry; fit: number } | undefined;
  for (const entry of entries) {
    if (Object.entries(entry.fixed).some(([name, value]) => labels[name] !== value)) continue;
    let fit = Object.keys(entry.fixed).length;
    for (const name of Object.keys(entry.renamed)) fit += Object.hasOwn(labels, name) ? 1 : -0.5;
    if (!best || fit > best.fit || (fit === best.fit && entry.periodMs > best.entry.periodMs)) best = { entry, fit };
  }
  return best?.entry;
}

export function rawSeries({ series: name, implied, renamed }: Entry, labels: Labels): Series {
  const own = Object.entries(renamed).map(([outside, raw]) => [raw, labels[outside] ?? ""] as const);
  return { name, labels: { ...implied, ...Object.fromEntries(own) } };
}

/** Most raw values are whole, and scaling there and back must not leave a counter that stood still a hair lower. */
export function rawValue({ scale }: Entry, value: number): number {
  const raw = value / scale;
  const whole = Math.round(raw);
  return Math.abs(raw - whole) <= 1e-11 * Math.abs(raw) ? whole : raw;
}
