// A chunk of the minute or hour tier. Each part is one instance of a fact: its steps, how many readings each had, and
// their means, minima and maxima rounded.
import { meanOf, type Summary } from "../summary.ts";
import { BitWriter, type BitReader } from "./bits.ts";
import { open, type Draft } from "./envelope.ts";
import { costOf, readIntegers, writeIntegers } from "./integers.ts";
import { readNumbers, writeNumbers } from "./numbers.ts";
import { EXACT, round, roundingFor, unround } from "./rounding.ts";
import { scratchArray } from "./space.ts";

const bits = new BitWriter();
const [stepsFor, countsFor, meansFor] = [scratchArray(), scratchArray(), scratchArray()];
const [minimaFor, maximaFor] = [scratchArray(), scratchArray()];

/** An extreme is written as its distance from the mean where that is steadier, as with a slow gauge. */
function writeExtremes(codes: Float64Array, means: Float64Array, count: number): void {
  let [alone, beside] = [0, 0];
  for (let at = 1; at < count; at++) {
    alone += costOf(codes[at]! - codes[at - 1]!);
    beside += costOf(codes[at]! - means[at]!);
  }
  const isBeside = beside <= alone;
  bits.few(Number(isBeside), 1);
  if (isBeside) for (let at = 0; at < count; at++) codes[at]! -= means[at]!;
  writeNumbers(bits, codes, count);
}

function readExtremes(reader: BitReader, codes: Float64Array, means: Float64Array, count: number): Float64Array {
  const isBeside = reader.bits(1) === 1;
  readNumbers(reader, codes, count);
  if (isBeside) for (let at = 0; at < count; at++) codes[at]! += means[at]!;
  return codes;
}

function writeSummary(summary: Summary, stepMs: number): void {
  const { times, isWords, length: count } = summary;
  const [numbers, means] = [stepsFor(count), meansFor(count)];
  bits.few(Number(isWords), 1);
  bits.sized(count);
  for (let at = 0; at < count; at++) numbers[at] = times[at]! / stepMs;
  writeIntegers(bits, numbers, count);
  for (let at = 0; at < count; at++) numbers[at] = summary.counts[at]!;
  writeIntegers(bits, numbers, count);
  // Of words only the last counts, which is the greatest, and it must stay exact.
  const rounding = isWords ? EXACT : roundingFor(summary);
  bits.signed(rounding.decimals);
  bits.few(rounding.digits, 4);
  for (let at = 0; at < count; at++) means[at] = isWords ? summary.maxima[at]! : meanOf(summary, at);
  round(means, count, rounding);
  writeNumbers(bits, means, count);
  for (const extremes of isWords ? [] : [summary.minima, summary.maxima]) {
    for (let at = 0; at < count; at++) numbers[at] = extremes[at]!;
    round(numbers, count, rounding);
    writeExtremes(numbers, means, count);
  }
}

/** A name is JSON that begins with its fact. */
const factIn = (name: string): string => name.slice(2, name.indexOf('"', 2));

/** The summaries are by name and not empty. It pauses after each. */
export function* draftTierChunk(summaries: ReadonlyMap<string, Summary>, stepMs: number): Generator<void, Draft> {
  const draft: Draft = { head: new Uint8Array(0), parts: [], start: Infinity, end: -Infinity, weight: 0 };
  for (const [name, summary] of summaries) {
    summary.settle();
    writeSummary(summary, stepMs);
    draft.parts.push({ name, topic: factIn(name), bytes: Buffer.from(bits.take()) });
    draft.start = Math.min(draft.start, summary.times[0]!);
    draft.end = Math.max(draft.end, summary.times[summary.length - 1]! + stepMs - 1);
    draft.weight += 5 * summary.length;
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
  const rounding = { decimals: reader.signed(), digits: reader.bits(4) };
  readNumbers(reader, means, count);
  const columns = [means];
  if (gathering.extremes && !summary.isWords) {
    columns.push(
      readExtremes(reader, minimaFor(count), means, count),
      readExtremes(reader, maximaFor(count), means, count),
    );
  }
  for (const column of columns) unround(column, count, rounding);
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
