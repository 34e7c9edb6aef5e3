// An answer as JSON, written digit by digit: for a large one, JSON.stringify would take longer than reading it did.
import type { Query } from "../query.ts";
import { wordOf } from "../summary.ts";
import { writeNumber, writeRecurring } from "./digits.ts";
import { widthOf, type Entry } from "./entry.ts";

const PIECE_BYTES = 65_536;
/** More than any point of numbers takes. */
const POINT_BYTES = 128;
const COMMA = 44;
const OPEN = 91;
const CLOSE = 93;

class Piece {
  #bytes = Buffer.allocUnsafe(PIECE_BYTES + POINT_BYTES);
  #length = 0;

  get isFull(): boolean {
    return this.#length >= PIECE_BYTES;
  }

  text(text: string): void {
    const needed = this.#length + 3 * text.length;
    if (needed > this.#bytes.length)
      this.#bytes = Buffer.concat([this.#bytes.subarray(0, this.#length)], needed + POINT_BYTES);
    this.#length += this.#bytes.write(text, this.#length);
  }

  /** Writes points from `cell` on until it is full, and gives the next cell. */
  points(cells: Float64Array, cell: number, width: number, isExact: boolean): number {
    const view = new DataView(this.#bytes.buffer, this.#bytes.byteOffset, this.#bytes.length);
    let at = this.#length;
    while (cell < cells.length && at < PIECE_BYTES) {
      if (cell > 0) view.setUint8(at++, COMMA);
      view.setUint8(at++, OPEN);
      at = writeRecurring(view, at, cells, cell++);
      for (let column = 1; column < width; column++) {
        view.setUint8(at++, COMMA);
        at = writeNumber(view, at, cells, cell++, isExact);
      }
      view.setUint8(at++, CLOSE);
    }
    this.#length = at;
    return cell;
  }

  take(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }
}

/** Writes a `QuerySeries[]`, entry by entry. */
export class JsonWriter {
  readonly #query: Query;
  #piece = new Piece();
  #isFirst = true;

  constructor(query: Query) {
    this.#query = query;
    this.#piece.text("[");
  }

  /** Gives the pieces that become full. */
  *add({ head, cells }: Entry): Generator<Buffer> {
    const { fact, stepMs } = this.#query;
    const width = widthOf(this.#query);
    this.#piece.text(`${this.#isFirst ? "" : ","}${JSON.stringify(head).slice(0, -1)},"points":[`);
    this.#isFirst = false;
    let cell = 0;
    do {
      if (this.#piece.isFull) {
        yield this.#piece.take();
        this.#piece = new Piece();
      }
      if (fact.type !== "string") cell = this.#piece.points(cells, cell, width, stepMs === undefined);
      else if (cell < cells.length) {
        this.#piece.text(`${cell > 0 ? "," : ""}${JSON.stringify([cells[cell], wordOf(fact, cells[cell + 1]!)])}`);
        cell += 2;
      }
    } while (cell < cells.length);
    this.#piece.text("]}");
  }

  /** Gives the last piece. */
  end(): Buffer {
    this.#piece.text("]");
    return this.#piece.take();
  }
}
