// A chunk of the minute or hour tier. Its shared items are cadences: steps, and how many readings each had. Each part is
// one instance of a fact, with one item: its means, minima and maxima rounded. That is empty if they are all zero.
import { meanOf, type Summary } from "../summary.ts";
import { BitWriter, type BitReader } from "./bits.ts";
import type { Draft, Envelope } from "./envelope.ts";
import { readIntegers, writeIntegers } from "./integers.ts";
import { EXACT, round, roundingFor, unround } from "./rounding.ts";
import { areEqual, scratchArray } from "./space.ts";
import { MEANS, readExtremes, readSteps, writeSteps, type Steps } from "./steps.ts";

const [stepsFor, countsFor, meansFor] = [scratchArray(), scratchArray(), scratchArray()];
const [minimaFor, maximaFor] = [scratchArray(), scratchArray()];

function writeCadence(bits: BitWriter, { times, counts, length: count }: Summary, stepMs: number): void {
  const numbers = stepsFor(count);
  bits.sized(count);
  for (let at = 0; at < count; at++) numbers[at] = times[at]! / stepMs;
  writeIntegers(bits, numbers, count);
  for (let at = 0; at < count; at++) numbers[at] = counts[at]!;
  writeIntegers(bits, numbers, count);
}

function writeSummary(bits: BitWriter, summary: Summary): void {
  const { isWords, length: count } = summary;
  const [means, minima, maxima] = [meansFor(count), minimaFor(count), maximaFor(count)];
  let [isZero, hasExtremes] = [!isWords, false];
  for (let at = 0; at < count; at++) {
    // Of words only the last counts, which is the greatest, and it must stay exact.
    maxima[at] = summary.maxima[at]!;
    minima[at] = isWords ? maxima[at]! : summary.minima[at]!;
    means[at] = isWords ? maxima[at]! : meanOf(summary, at);
    if (minima[at] !== maxima[at]) hasExtremes = true;
    if (maxima[at] !== 0) isZero = false;
  }
  if (isZero && !hasExtremes) return;
  const rounding = isWords ? EXACT : roundingFor(summary);
  bits.few(Number(isWords), 1);
  bits.few(Number(hasExtremes), 1);
  bits.signed(rounding.decimals);
  bits.few(rounding.digits, 4);
  const steps: Steps = [means, minima, maxima];
  const columns = hasExtremes ? steps : [means];
  for (const column of columns) round(column, count, rounding);
  for (const column of columns.keys()) writeSteps(bits, steps, column, count);
}

const haveOneCadence = (a: Summary, b: Summary): boolean =>
  a.length === b.length && areEqual(a.times, b.times, a.length) && areEqual(a.counts, b.counts, a.length);

/** A name is JSON that begins with its fact. */
const factIn = (name: string): string => name.slice(2, name.indexOf('"', 2));
/** A series shares its cadence with the others of its probe, which come close before it. */
const LOOK_BACK = 64;

/** The summaries are by name and not empty. It pauses after each. */
export function* draftTierChunk(
  summaries: ReadonlyMap<string, Summary>,
  stepMs: number,
  isFinal: boolean,
): Generator<void, Draft> {
  const bits = new BitWriter(!isFinal, 4096);
  const draft: Omit<Draft, "items"> = { sizes: [], parts: [], start: Infinity, end: -Infinity, weight: 0 };
  const cadences: Summary[] = [];
  for (const [name, summary] of summaries) {
    summary.settle();
    const first = Math.max(0, cadences.length - LOOK_BACK);
    let shared = cadences.length - 1;
    while (shared >= first && !haveOneCadence(cadences[shared]!, summary)) shared--;
    if (shared < first) {
      shared = cadences.push(summary) - 1;
      writeCadence(bits, summary, stepMs);
      draft.sizes.push(bits.endItem());
    }
    draft.parts.push({ name, topic: factIn(name), shared, itemCount: 1 });
    draft.start = Math.min(draft.start, summary.times[0]!);
    draft.end = Math.max(draft.end, summary.times[summary.length - 1]! + stepMs - 1);
    draft.weight += 5 * summary.length;
    yield;
  }
  for (const summary of summaries.values()) {
    writeSummary(bits, summary);
    draft.sizes.push(bits.endItem());
    yield;
  }
  return { ...draft, items: bits.take() };
}

/** Which of a tier's steps to take, and the steps to gather them in. */
export interface Gathering {
  from: number;
  to: number;
  stepMs: number;
  /** Without it minima and maxima are not decoded, and the means stand for them. */
  extremes: boolean;
}

/** The means, and then the minima and maxima if they are wanted and differ from those. */
function readColumns(reader: BitReader, count: number, extremes: boolean): Float64Array[] {
  const hasExtremes = reader.bits(1) === 1;
  const rounding = { decimals: reader.signed(), digits: reader.bits(4) };
  const steps: Steps = [meansFor(count), minimaFor(count), maximaFor(count)];
  const columns = extremes && hasExtremes ? steps : [steps[0]];
  readSteps(reader, steps, MEANS, count);
  if (columns === steps) readExtremes(reader, steps, count);
  for (const column of columns) unround(column, count, rounding);
  return columns;
}

/**
 * Adds each part that `takes` takes to the summary that `summaryOf` gives for it. It throws at damage, and the parts
 * before that have then been added.
 */
export function readTierChunk(
  chunk: Envelope,
  tierStepMs: number,
  { from, to, stepMs, extremes }: Gathering,
  takes: (id: number) => boolean,
  summaryOf: (id: number, isWords: boolean) => Summary,
): void {
  const { reader } = chunk;
  let [cadence, count] = [-1, 0];
  for (const { id, shared, firstItem } of chunk.parts) {
    if (!takes(id)) continue;
    if (shared !== cadence) {
      chunk.seek((cadence = shared));
      count = reader.count();
      readIntegers(reader, stepsFor(count), count);
      readIntegers(reader, countsFor(count), count);
    }
    const isZero = !chunk.seek(firstItem);
    const summary = summaryOf(id, !isZero && reader.bits(1) === 1);
    const columns = isZero ? [meansFor(count).fill(0, 0, count)] : readColumns(reader, count, extremes);
    const [steps, counts, means] = [stepsFor(count), countsFor(count), columns[0]!];
    const [minima, maxima] = [columns[1] ?? means, columns[2] ?? means];
    for (let at = 0; at < count;) {
      const start = Math.floor((steps[at]! * tierStepMs) / stepMs) * stepMs;
      let [readings, sum, min, max] = [0, 0, Infinity, -Infinity];
      do {
        const time = steps[at]! * tierStepMs;
        if (time < from || time > to) continue;
        readings += counts[at]!;
        sum += counts[at]! * means[at]!;
        if (minima[at]! < min) min = minima[at]!;
        if (maxima[at]! > max) max = maxima[at]!;
      } while (++at < count && steps[at]! * tierStepMs < start + stepMs);
      if (readings > 0) summary.add(start, readings, sum, min, max);
    }
  }
}
