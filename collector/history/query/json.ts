// An answer as JSON, written digit by digit: for a large one, JSON.stringify would take longer than reading it did.
import type { Query } from "../query.ts";
import { wordOf } from "../summary.ts";
import { widthOf, type Entry } from "./entry.ts";

const PIECE_BYTES = 65_536;
/** More than any point of numbers takes. */
const POINT_BYTES = 128;
const COMMA = 44;
const DOT = 46;
const MINUS = 45;
const OPEN = 91;
const CLOSE = 93;
const ZERO = 48;
const PAIRS = Buffer.from(Array.from({ length: 100 }, (_, pair) => String(pair).padStart(2, "0")).join(""));
const BILLION = 1e9;
const POWERS_OF_TEN = Float64Array.from({ length: 19 }, (_, exponent) => Number(`1e${exponent}`));

function digitsIn(whole: number): number {
  let digits = 1;
  while (whole >= POWERS_OF_TEN[digits]!) digits++;
  return digits;
}

/** Writes the last so many digits of a number below 2^31, two at a go. */
function writeDigits(bytes: Buffer, at: number, whole: number, digits: number): number {
  let place = at + digits;
  let rest = whole | 0;
  for (; place - 2 >= at; place -= 2) {
    const hundredth = (rest / 100) | 0;
    const pair = 2 * (rest - 100 * hundredth);
    bytes[place - 2] = PAIRS[pair]!;
    bytes[place - 1] = PAIRS[pair + 1]!;
    rest = hundredth;
  }
  if (place > at) bytes[at] = ZERO + rest;
  return at + digits;
}

function writeWhole(bytes: Buffer, at: number, whole: number): number {
  if (whole < BILLION) return writeDigits(bytes, at, whole, digitsIn(whole));
  const billions = Math.floor(whole / BILLION);
  return writeDigits(bytes, writeDigits(bytes, at, billions, digitsIn(billions)), whole - BILLION * billions, 9);
}

/** Unless `isExact`, a fraction is cut to nine significant digits, since those of a mean go on for ever. */
function writeNumber(bytes: Buffer, at: number, number: number, isExact: boolean): number {
  const size = Math.abs(number);
  const isWhole = Math.floor(size) === size;
  if (!(size < 1e15) || (!isWhole && (isExact || size < 1e-9)))
    return at + bytes.write(JSON.stringify(number), at, "latin1");
  if (number < 0) bytes[at++] = MINUS;
  if (isWhole || size >= 1e8) return writeWhole(bytes, at, Math.round(size));
  let decimals = 9 - digitsIn(size);
  while (size * POWERS_OF_TEN[decimals]! < 1e8) decimals++;
  const unit = POWERS_OF_TEN[decimals]!;
  const scaled = Math.floor(size * unit + 0.5);
  const whole = Math.floor(scaled / unit);
  at = writeDigits(bytes, at, whole, digitsIn(whole));
  if (scaled === whole * unit) return at;
  bytes[at++] = DOT;
  at = writeDigits(bytes, at, scaled - whole * unit, decimals);
  while (bytes[at - 1] === ZERO) at--;
  return at;
}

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
    const bytes = this.#bytes;
    let at = this.#length;
    while (cell < cells.length && at < PIECE_BYTES) {
      if (cell > 0) bytes[at++] = COMMA;
      for (let column = 0; column < width; column++) {
        bytes[at++] = column === 0 ? OPEN : COMMA;
        at = writeNumber(bytes, at, cells[cell++]!, isExact);
      }
      bytes[at++] = CLOSE;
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
