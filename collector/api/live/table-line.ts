import type { FactValue } from "../../../shared/facts/fact.ts";
import type { Labels } from "../../../shared/node.ts";
import type { FleetNode } from "../../fleet/fleet.ts";
import { FactReader } from "./fact-reader.ts";
import { rowHead } from "./fleet-row.ts";
import type { Scene } from "./scene.ts";

/** A table's facts, and the JSON that comes before each value. */
export class Columns {
  readonly key: string;
  readonly readers: readonly FactReader[];
  readonly #openings: WeakMap<Labels, string>[];

  constructor(specs: readonly string[]) {
    this.key = JSON.stringify(specs);
    this.readers = [...new Set(specs)].map((spec) => new FactReader(spec));
    this.#openings = this.readers.map(() => new WeakMap());
  }

  opening(column: number, params: Labels): string {
    let text = this.#openings[column]!.get(params);
    if (text === undefined) {
      text = `${JSON.stringify(this.readers[column]!.spec)}:{"params":${JSON.stringify(params)},"value":`;
      this.#openings[column]!.set(params, text);
    }
    return text;
  }
}

/**
 * A node's `FleetRow`, shared by the viewers who have it with the same columns. It keeps values and not their text,
 * which would live for a second: long enough to burden the full collections of a large heap.
 */
export class TableLine {
  readonly node: FleetNode;
  readonly columns: Columns;
  /** Called when the row has changed. */
  readonly watchers = new Set<(line: TableLine) => void>();
  readAt = 0;
  #head = "";
  readonly #values: (FactValue | null | undefined)[] = [];
  readonly #params: (Labels | undefined)[] = [];

  constructor(node: FleetNode, columns: Columns, scene: Scene, now: number) {
    this.node = node;
    this.columns = columns;
    this.readNode(scene);
    this.readFacts(now);
  }

  readNode(scene: Scene): void {
    const head = `"${this.node.id}":${JSON.stringify(rowHead(this.node, scene)).slice(0, -1)},"facts":{`;
    if (head === this.#head) return;
    this.#head = head;
    this.#tell();
  }

  readFacts(now: number): void {
    const { readers } = this.columns;
    let differs = false;
    for (let column = 0; column < readers.length; column++) {
      const reading = readers[column]!.read(this.node, now);
      differs ||= reading?.value !== this.#values[column] || reading?.params !== this.#params[column];
      this.#values[column] = reading?.value;
      this.#params[column] = reading?.params;
    }
    this.readAt = now;
    if (differs) this.#tell();
  }

  /** As `"id":{…}`. */
  json(): string {
    let facts = "";
    for (let column = 0; column < this.#params.length; column++) {
      const params = this.#params[column];
      if (!params) continue;
      const value = this.#values[column];
      facts += `${facts && ","}${this.columns.opening(column, params)}${Number.isFinite(value) ? value : JSON.stringify(value)}}`;
    }
    return `${this.#head}${facts}}}`;
  }

  #tell(): void {
    for (const watcher of this.watchers) watcher(this);
  }
}
