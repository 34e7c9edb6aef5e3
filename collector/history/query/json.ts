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

/** A `QuerySeries[]`. */
export function* jsonPieces(entries: readonly Entry[], query: Query): Generator<Buffer> {
  const { fact } = query;
  let piece = new Piece();
  piece.text("[");
  for (const [index, { head, cells }] of entries.entries()) {
    piece.text(`${index > 0 ? "," : ""}${JSON.stringify(head).slice(0, -1)},"points":[`);
    let cell = 0;
    do {
      if (piece.isFull) {
        yield piece.take();
        piece = new Piece();
      }
      if (fact.type !== "string") cell = piece.points(cells, cell, widthOf(query), query.stepMs === undefined);
      else if (cell < cells.length) {
        piece.text(`${cell > 0 ? "," : ""}${JSON.stringify([cells[cell], wordOf(fact, cells[cell + 1]!)])}`);
        cell += 2;
      }
    } while (cell < cells.length);
    piece.text("]}");
  }
  piece.text("]");
  yield piece.take();
}
