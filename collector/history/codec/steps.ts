// The rounded means, minima and maxima of a series' steps. Each column is counted from whatever leaves least of it.
import type { BitReader, BitWriter } from "./bits.ts";
import { costOf } from "./integers.ts";
import { readNumbers, writeNumbers } from "./numbers.ts";
import { paletteOf, readPalette, writePalette } from "./palette.ts";
import { scratchArray } from "./space.ts";
import { typicalOf } from "./typical.ts";

export type Steps = [means: Float64Array, minima: Float64Array, maxima: Float64Array];
export const MEANS = 0;
const [MINIMA, MAXIMA] = [1, 2];

const ALONE = 0;
const IN_PALETTE = 1;
const FROM_MEAN = 2;
/** A level that rises begins a step where it ended the last, so its minimum is the maximum before. And the other way. */
const FROM_LAST = 3;
/** In a step of two readings, the maximum mirrors the minimum about the mean. */
const FROM_MIRROR = 4;
/** How many of these forms each column may take. */
const FORMS = [2, 4, 5];
const FORM_BITS = [1, 2, 3];

const LEAST_FOR_PALETTE = 16;
const restFor = scratchArray();

function baseAt([means, minima, maxima]: Steps, column: number, form: number, at: number): number {
  if (form < FROM_MEAN) return 0;
  const mean = means[at]!;
  if (form === FROM_MIRROR) return 2 * mean - minima[at]!;
  if (form !== FROM_LAST || at === 0) return mean;
  return column === MINIMA ? Math.min(mean, maxima[at - 1]!) : Math.max(mean, minima[at - 1]!);
}

function restOf(steps: Steps, column: number, form: number, count: number): Float64Array {
  const [rest, codes] = [restFor(count), steps[column]!];
  for (let at = 0; at < count; at++) rest[at] = codes[at]! - baseAt(steps, column, form, at);
  return rest;
}

/** About how many bits a column takes, as it is or as its changes. */
function bitsOf(numbers: Float64Array, count: number): number {
  const typical = typicalOf(numbers, 0, count, false);
  let [ofLevels, ofChanges] = [0, 0];
  for (let at = 1; at < count; at++) {
    ofLevels += costOf(numbers[at]! - typical);
    ofChanges += costOf(numbers[at]! - numbers[at - 1]!);
  }
  return Math.min(ofLevels, ofChanges);
}

export function writeSteps(writer: BitWriter, steps: Steps, column: number, count: number): void {
  let best = column === MEANS ? ALONE : FROM_MEAN;
  const palette = writer.isHasty || count < LEAST_FOR_PALETTE ? undefined : paletteOf(steps[column]!, count);
  for (let form = 0, least = Infinity; form < FORMS[column]! && !writer.isHasty; form++) {
    const bits =
      form !== IN_PALETTE
        ? bitsOf(restOf(steps, column, form, count), count)
        : palette
          ? palette.bits + bitsOf(palette.places, count)
          : Infinity;
    if (bits < least) [best, least] = [form, bits];
  }
  writer.few(best, FORM_BITS[column]!);
  if (best === IN_PALETTE) writePalette(writer, palette!, count);
  else writeNumbers(writer, restOf(steps, column, best, count), count);
}

/** Gives the column's form. Nothing that it is counted from is added yet. */
export function readSteps(reader: BitReader, steps: Steps, column: number, count: number): number {
  const form = reader.bits(FORM_BITS[column]!);
  (form === IN_PALETTE ? readPalette : readNumbers)(reader, steps[column]!, count);
  return form;
}

export function readExtremes(reader: BitReader, steps: Steps, count: number): void {
  const [ofMinima, ofMaxima] = [readSteps(reader, steps, MINIMA, count), readSteps(reader, steps, MAXIMA, count)];
  for (let at = 0; at < count; at++) {
    steps[1][at]! += baseAt(steps, MINIMA, ofMinima, at);
    steps[2][at]! += baseAt(steps, MAXIMA, ofMaxima, at);
  }
}
