// A chunk of the minute or hour tier. Each part is one instance of a fact: its steps, how many readings each had, and
// their means, minima and maxima as whole numbers of one decimal unit.
import { meanOf, type Summary } from "../summary.ts";
import { BitWriter, type BitReader } from "./bits.ts";
import { open, type Draft } from "./envelope.ts";
import { readIntegers, writeIntegers } from "./integers.ts";
import { readNumbers, writeNumbers } from "./numbers.ts";
import { scratchArray } from "./space.ts";

const DIGITS = 4;
const MOST_DIGITS = 14;
const WIDEST_EXPONENT = 300;
const POWERS_OF_TEN = Array.from({ length: WIDEST_EXPONENT + 1 }, (_, exponent) => Number(`1e${exponent}`));

const bits = new BitWriter();
const [stepsFor, countsFor, meansFor] = [scratchArray(), scratchArray(), scratchArray()];
const [minimaFor, maximaFor] = [scratchArray(), scratchArray()];

const shifted = (number: number, decimals: number): number =>
  decimals >= 0 ? number * POWERS_OF_TEN[decimals]! : number / POWERS_OF_TEN[-decimals]!;
const unshifted = (number: number, decimals: number): number =>
  decimals >= 0 ? number / POWERS_OF_TEN[decimals]! : number * POWERS_OF_TEN[-decimals]!;

/** Enough for four digits of the smallest number, and of the series' range, so that a large steady one shows its changes. */
function decimalsFor(summary: Summary): number {
  const { minima, maxima } = summary;
  let [lowest, highest, smallest] = [Infinity, -Infinity, Infinity];
  for (let at = 0; at < minima.length; at++) {
    lowest = Math.min(lowest, minima[at]!);
    highest = Math.max(highest, maxima[at]!);
    const sizes = [Math.abs(minima[at]!), Math.abs(maxima[at]!), Math.abs(meanOf(summary, at))];
    for (const size of sizes) if (size > 0 && size < smallest) smallest = size;
  }
  if (smallest === Infinity) return 0;
  const wanted = DIGITS - 1 - Math.floor(Math.log10(Math.min(smallest, highest - lowest)));
  const most = MOST_DIGITS - 1 - Math.floor(Math.log10(Math.max(highest, -lowest)));
  const isWhole = lowest === highest && Number.isInteger(lowest);
  return isWhole ? 0 : Math.max(-WIDEST_EXPONENT, Math.min(wanted, most, WIDEST_EXPONENT));
}

function writeSummary(summary: Summary, stepMs: number): void {
  const count = summary.times.length;
  const numbers = stepsFor(count);
  bits.few(Number(summary.isWords), 1);
  bits.sized(count);
  for (let at = 0; at < count; at++) numbers[at] = summary.times[at]! / stepMs;
  writeIntegers(bits, numbers, count);
  numbers.set(summary.counts);
  writeIntegers(bits, numbers, count);
  // Of words only the last counts, which is the greatest, and it must stay exact.
  const decimals = summary.isWords ? 0 : decimalsFor(summary);
  bits.signed(decimals);
  for (const column of summary.isWords ? [summary.maxima] : [undefined, summary.minima, summary.maxima]) {
    for (let at = 0; at < count; at++) {
      numbers[at] = Math.round(shifted(column ? column[at]! : meanOf(summary, at), decimals)) + 0;
    }
    writeNumbers(bits, numbers, count);
  }
}

/** The summaries are by name and not empty. It pauses after each. */
export function* draftTierChunk(summaries: ReadonlyMap<string, Summary>, stepMs: number): Generator<void, Draft> {
  const draft: Draft = { head: new Uint8Array(0), parts: [], start: Infinity, end: -Infinity, weight: 0 };
  for (const [name, summary] of summaries) {
    summary.settle();
    writeSummary(summary, stepMs);
    draft.parts.push({ name, bytes: Buffer.from(bits.take()) });
    draft.start = Math.min(draft.start, summary.times[0]!);
    draft.end = Math.max(draft.end, summary.times.at(-1)! + stepMs - 1);
    draft.weight += 5 * summary.times.length;
    yield;
  }
  return draft;
}

/** Which of a tier's steps to take, and the steps to gather them in. */
export interface Gathering {
  from: number;
  to: number;
  stepMs: number;
  /** Without it minima and maxima are not decoded, and the means stand for them. */
  extremes: boolean;
}

function readSummary(reader: BitReader, tierStepMs: number, gathering: Gathering, summary: Summary): void {
  const count = reader.sized();
  const [steps, counts, means] = [stepsFor(count), countsFor(count), meansFor(count)];
  readIntegers(reader, steps, count);
  readIntegers(reader, counts, count);
  const decimals = reader.signed();
  const columns = gathering.extremes && !summary.isWords ? [means, minimaFor(count), maximaFor(count)] : [means];
  for (const column of columns) {
    readNumbers(reader, column, count);
    for (let at = 0; at < count; at++) column[at] = unshifted(column[at]!, decimals);
  }
  const [, minima = means, maxima = means] = columns;
  const { from, to, stepMs } = gathering;
  for (let at = 0; at < count; at++) {
    const time = steps[at]! * tierStepMs;
    if (time < from || time > to) continue;
    summary.add(Math.floor(time / stepMs) * stepMs, counts[at]!, counts[at]! * means[at]!, minima[at]!, maxima[at]!);
  }
}

/** Adds each part to the summary that `summaryOf` gives for it, if any. It throws at damage. */
export function readTierChunk(
  bytes: Uint8Array,
  tierStepMs: number,
  gathering: Gathering,
  summaryOf: (id: number, isWords: boolean) => Summary | undefined,
): void {
  open(
    bytes,
    () => {},
    (reader, id) => {
      const summary = summaryOf(id, reader.bits(1) === 1);
      if (summary) readSummary(reader, tierStepMs, gathering, summary);
    },
  );
}
