import type { Labels, NodeId } from "../../shared/node.ts";
import { Envelope } from "./codec/envelope.ts";
import { readRawChunk } from "./codec/raw-chunk.ts";
import type { Space } from "./codec/space.ts";
import { readTierChunk, type Gathering } from "./codec/tier-chunk.ts";
import type { ReceivedSegment, UnstoredPart } from "./segment.ts";
import { sheetOfSegment, type Sheet, type Wanted } from "./sheet.ts";
import type { Ledger } from "./store/ledger.ts";
import type { Listed, Shelves } from "./store/shelves.ts";
import type { Summary } from "./summary.ts";
import { SHELVES, type Tier } from "./tiers.ts";

/** What held a node's readings at one moment, each exactly once. Later stores and merges do not change it. */
export interface Snapshot {
  /** From the earliest. */
  chunks: Listed[];
  open: UnstoredPart[];
}

export interface SheetChoice {
  /** The only one that is wanted, if that is so. */
  probe?: string;
  wanted: Wanted;
}

export interface SeriesChoice {
  fact: string;
  takes: (instance: { params: Labels }) => boolean;
  summaryOf: (params: Labels, periodMs: number) => Summary;
}

interface Parts {
  shelves: Shelves;
  ledger: Ledger;
  reportDamage(node: NodeId, chunk: Listed, error: unknown): void;
  open(node: NodeId): readonly ReceivedSegment[];
}

/** Finds and decodes what is stored or still open. Damage costs only the chunk that has it. */
export class Reader {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** A tier's chunks, with the readings that are not folded into it yet. */
  snapshot(node: NodeId, tier: Tier, from: number, to: number): Snapshot {
    const longest = new Map<string, ReceivedSegment>();
    for (const segment of this.#parts.open(node)) {
      const key = `${segment.boot} ${segment.first}`;
      const known = longest.get(key);
      if (!known || known.last < segment.last) longest.set(key, { ...segment, offsetMs: (known ?? segment).offsetMs });
    }
    const open = [...longest.values()].flatMap((segment) => this.#parts.ledger.unstored(segment) ?? []);
    return { chunks: this.#parts.shelves.list(node, tier, from, to), open };
  }

  /** `undefined` if its times are impossible, for which storing it will drop it. */
  openSheet(part: UnstoredPart, wanted: Wanted, space: Space): Sheet | undefined {
    try {
      return sheetOfSegment(part, wanted, space);
    } catch (error) {
      if (error instanceof RangeError) return undefined;
      throw error;
    }
  }

  /** Hands a raw chunk's sheet to `take`, unless it has expired. Says whether it was whole. */
  readSheet(
    node: NodeId,
    chunk: Listed,
    { probe, wanted }: SheetChoice,
    space: Space,
    take: (sheet: Sheet) => void,
  ): boolean {
    const { layouts } = this.#parts.shelves.names;
    let sheet: Sheet | undefined;
    const decode = (opened: Envelope): Sheet => (sheet = readRawChunk(opened, (id) => layouts.get(id), wanted, space));
    const isWhole = this.#decode(node, chunk, probe, decode);
    if (sheet) take(sheet);
    return isWhole;
  }

  /** Adds a fact's series in a chunk of minutes or hours to the summaries that are given for them. Says whether it was whole. */
  readSummaries(node: NodeId, chunk: Listed, gathering: Gathering, { fact, takes, summaryOf }: SeriesChoice): boolean {
    const { series } = this.#parts.shelves.names;
    return this.#decode(node, chunk, fact, (opened) =>
      readTierChunk(
        opened,
        SHELVES[chunk.shelf]!.stepMs,
        gathering,
        (id) => series.get(id)[0] === fact && takes({ params: series.get(id)[1] }),
        (id) => summaryOf(series.get(id)[1], series.get(id)[2]),
      ),
    );
  }

  /** Does several reads at less cost. `read` must not write. */
  together<Result>(read: () => Result): Result {
    return this.#parts.shelves.reading(read);
  }

  #decode(node: NodeId, chunk: Listed, topic: string | undefined, decode: (opened: Envelope) => void): boolean {
    const { shelves } = this.#parts;
    try {
      decode(new Envelope(shelves.open(chunk), topic));
      return true;
    } catch (error) {
      if (shelves.hasExpired(chunk)) return true;
      this.#parts.reportDamage(node, chunk, error);
      return false;
    }
  }
}
