// A frame's `readings` hold, for each sample: its table's number, its elapsed milliseconds, and one token a series.
import type { Footprint } from "../footprint.ts";
import type { Layout, Sample } from "../series.ts";
import { ByteReader, ByteWriter, unzigzag, zigzag } from "./bytes.ts";
import type { Frame } from "./generated/wire.js";
import { layoutFromText, layoutText } from "./layouts.ts";

const MISSING = 0;
/** The value follows as a double, and there is no delta. */
const VALUE = 1;
/** The value follows as a double, then the delta as a zigzag varint. */
const VALUE_AND_WHOLE_DELTA = 2;
/** The value and the delta follow as doubles. */
const VALUE_AND_DELTA = 3;
/** From here up the token is this plus the zigzag delta, and the value is the last one plus the delta. */
const DELTA = 4;

const MOST_TABLES_PER_SEGMENT = 256;
const MOST_SERIES_PER_SEGMENT = 100_000;

/** Writes one reading of a series whose last value in this segment was `last` (NaN if it had none). */
function writeReading(writer: ByteWriter, last: number, value: number, delta: number): void {
  if (Number.isNaN(value)) return writer.varint(MISSING);
  const whole = Number.isInteger(delta) && Math.abs(delta) < 2 ** 51;
  if (whole && last + delta === value) return writer.varint(DELTA + zigzag(delta));
  writer.varint(Number.isNaN(delta) ? VALUE : whole ? VALUE_AND_WHOLE_DELTA : VALUE_AND_DELTA);
  writer.double(value);
  if (whole) writer.varint(zigzag(delta));
  else if (!Number.isNaN(delta)) writer.double(delta);
}

/** Reads what `writeReading` wrote for each series, into a sample that still holds the last values. */
function readValues(reader: ByteReader, { values, deltas }: Sample): void {
  for (let index = 0; index < values.length; index++) {
    const token = reader.varint();
    if (token >= DELTA) values[index]! += deltas[index] = unzigzag(token - DELTA);
    else {
      values[index] = token === MISSING ? NaN : reader.double();
      deltas[index] = token <= VALUE ? NaN : token === VALUE_AND_DELTA ? reader.double() : unzigzag(reader.varint());
    }
  }
}

/** They share one array, since a node's samples are used together and each place in memory costs a cache miss. */
function emptySamples(layouts: readonly Layout[]): Sample[] {
  const all = new Float64Array(layouts.reduce((sum, { series }) => sum + 2 * series.length, 0)).fill(NaN);
  let at = 0;
  return layouts.map((layout) => {
    const next = (): Float64Array => all.subarray(at, (at += layout.series.length));
    return { layout, values: next(), deltas: next(), elapsedMs: 0 };
  });
}

export function emptySample(layout: Layout): Sample {
  return emptySamples([layout])[0]!;
}

/** Encodes the samples of one segment. */
export class ReadingsEncoder {
  readonly #tables = new Map<Layout, { number: number; last: Float64Array }>();
  readonly #writer = new ByteWriter();
  #series = 0;

  /** Whether the segment has room for the tables that these samples would add. */
  takes(samples: readonly Sample[]): boolean {
    let [tables, series] = [this.#tables.size, this.#series];
    for (const { layout } of samples) {
      if (this.#tables.has(layout)) continue;
      tables++;
      series += layout.series.length;
    }
    return tables <= MOST_TABLES_PER_SEGMENT && series <= MOST_SERIES_PER_SEGMENT;
  }

  /** The two fields of a frame. `readings` is valid until the next call. */
  encode(samples: readonly Sample[]): { tables: { layout: string }[]; readings: Uint8Array } {
    const writer = this.#writer;
    const tables: { layout: string }[] = [];
    writer.length = 0;
    for (const { layout, values, deltas, elapsedMs } of samples) {
      let table = this.#tables.get(layout);
      if (!table) {
        table = { number: this.#tables.size, last: new Float64Array(layout.series.length).fill(NaN) };
        this.#tables.set(layout, table);
        this.#series += layout.series.length;
        tables.push({ layout: layoutText(layout) });
      }
      writer.varint(table.number);
      writer.varint(elapsedMs);
      const { last } = table;
      for (let index = 0; index < last.length; index++) {
        writeReading(writer, last[index]!, values[index]!, deltas[index]!);
        last[index] = values[index]!;
      }
    }
    return { tables, readings: writer.view() };
  }
}

/** Decodes the frames of a segment, in order. It throws at damage, after which the rest cannot be trusted. */
export class ReadingsDecoder {
  #tables: Sample[] = [];
  /** The last segment's tables. Using them again spares a large fleet's collector much garbage. */
  #spare: Sample[] = [];
  #series = 0;

  /** The next frame is a keyframe. */
  beginSegment(): void {
    [this.#spare, this.#tables, this.#series] = [this.#tables, [], 0];
  }

  /** The frame's samples. Each is overwritten by the next frame that uses its table. */
  decode(frame: Pick<Frame, "tables" | "readings">): Sample[] {
    if (frame.tables.length > 0) this.#add(frame.tables);
    const samples: Sample[] = [];
    for (const reader = new ByteReader(frame.readings); !reader.done;) {
      const sample = this.#tables[reader.varint()];
      if (!sample || samples.includes(sample)) throw new RangeError("a frame repeats a table or names an unknown one");
      sample.elapsedMs = reader.varint();
      readValues(reader, sample);
      samples.push(sample);
    }
    return samples;
  }

  mark(footprint: Footprint): void {
    footprint.add(this, this.#tables, ...this.#tables.flatMap((sample) => [sample, sample.values, sample.deltas]));
    if (this.#tables[0]) footprint.addNumbers(this.#tables[0].values);
  }

  #add(tables: Frame["tables"]): void {
    const layouts = tables.map((table, index) => {
      const layout = layoutFromText(table.layout ?? "");
      this.#series += layout.series.length;
      if (this.#tables.length + index < MOST_TABLES_PER_SEGMENT && this.#series <= MOST_SERIES_PER_SEGMENT)
        return layout;
      throw new RangeError(`a segment has over ${MOST_TABLES_PER_SEGMENT} tables or ${MOST_SERIES_PER_SEGMENT} series`);
    });
    const again = layouts.map((layout) => this.#takeSpare(layout));
    const fresh = emptySamples(layouts.filter((_, index) => !again[index]));
    for (const sample of again) this.#tables.push(sample ?? fresh.shift()!);
  }

  #takeSpare(layout: Layout): Sample | undefined {
    const place = this.#spare.findIndex((sample) => sample.layout === layout);
    const [sample] = place < 0 ? [] : this.#spare.splice(place, 1);
    sample?.values.fill(NaN);
    return sample;
  }
}
