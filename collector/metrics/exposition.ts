import {
  familyHead,
  labelPairs,
  pointLine,
  type MetricFamily,
  type MetricPoint,
} from "../../shared/prometheus/text.ts";
import type { Layout } from "../../shared/series.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { isFresh } from "../fleet/latest.ts";
import { nextTurn, turnIsOver } from "../history/turns.ts";
import { isReporting } from "./node-points.ts";
import { Table } from "./table.ts";

const PIECE_CHARACTERS = 64 * 1024;

/** The readings of all the nodes that share a layout. `endings` close a line's labels with the node's. */
interface Group {
  table: Table;
  endings: string[];
  rows: number[][];
}

interface Family {
  family: MetricFamily;
  lines: string[];
  /** Side by side: a group, and the place of one of this family's metrics in its table. */
  groups: Group[];
  places: number[];
}

const tables = new WeakMap<Layout, Table>();

/**
 * One answer in Prometheus' text format. The format wants each family in one place, so values are first copied node by
 * node, which keeps a node's values of one moment together, and then written family by family.
 */
export class Exposition {
  readonly #families = new Map<string, Family>();
  readonly #groups = new Map<Layout, Group>();

  addPoints(points: Iterable<MetricPoint>): void {
    for (const point of points) if (Number.isFinite(point.value)) this.#of(point.family).lines.push(pointLine(point));
  }

  /** Adds those of a node's readings that are fresh. `now` is `performance.now()`. */
  addReadings(node: FleetNode, now: number): void {
    if (!isReporting(node)) return;
    const ending = `${labelPairs({ instance: node.name })}} `;
    for (const latest of node.latest.values()) {
      if (!isFresh(latest, now)) continue;
      const { sample } = latest;
      const group = this.#groups.get(sample.layout) ?? this.#newGroup(sample.layout);
      group.endings.push(ending);
      group.rows.push(group.table.read(sample));
    }
  }

  /** The text, in pieces between which the collector gets on with its work. `spell` may change the metrics' names. */
  async *pieces(spell = (name: string): string => name): AsyncGenerator<Buffer> {
    let text = "";
    for (const { family, lines, groups, places } of this.#families.values()) {
      // It is written with the first line, so that a family without readings leaves no trace.
      let head = familyHead({ ...family, name: spell(family.name) });
      for (const line of lines) {
        text += head + line;
        head = "";
        if (text.length < PIECE_CHARACTERS) continue;
        yield await inTurn(text);
        text = "";
      }
      for (const [at, { table, endings, rows }] of groups.entries()) {
        const place = places[at]!;
        const { name, key } = table.metrics[place]!;
        const start = `${spell(name)}${key.slice(name.length)}${key.endsWith("{") ? "" : ","}`;
        for (let row = 0; row < rows.length; row++) {
          const value = rows[row]![place]!;
          if (Number.isNaN(value)) continue;
          text += `${head}${start}${endings[row]}${value}\n`;
          head = "";
          if (text.length < PIECE_CHARACTERS) continue;
          yield await inTurn(text);
          text = "";
        }
      }
    }
    yield Buffer.from(text);
  }

  #newGroup(layout: Layout): Group {
    let table = tables.get(layout);
    if (!table) tables.set(layout, (table = new Table(layout)));
    const group = { table, endings: [], rows: [] };
    this.#groups.set(layout, group);
    for (const [place, { family }] of table.metrics.entries()) {
      const { groups, places } = this.#of(family);
      groups.push(group);
      places.push(place);
    }
    return group;
  }

  /** Exporters on two nodes may disagree on a family's type or help. The first one seen counts. */
  #of(family: MetricFamily): Family {
    let known = this.#families.get(family.name);
    if (!known) this.#families.set(family.name, (known = { family, lines: [], groups: [], places: [] }));
    return known;
  }
}

async function inTurn(text: string): Promise<Buffer> {
  if (turnIsOver()) await nextTurn();
  return Buffer.from(text);
}
