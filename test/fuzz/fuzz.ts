import fc from "fast-check";
import { expect, vi } from "vitest";
import { Refusal } from "../../shared/refusal.ts";

/** Seconds for each parser, with a fresh seed. Without it, each gets a fixed number of cases from a fixed one. */
const SECONDS = Number(process.env.WAKEHERD_FUZZ ?? 0);
/** An input is at most a few hundred kB, which a parser that is linear reads in milliseconds. */
const MOST_CPU_MS = SECONDS ? 1000 : 10_000;
const MOST_GROWTH_BYTES = 256e6;
const STRETCH_BYTES = SECONDS ? 60_000 : 2000;
const MOST_BYTES = 200_000;

if (SECONDS) vi.setConfig({ testTimeout: 120_000 + 3000 * SECONDS });

const bytesOf = (piece) => Buffer.from(piece);
const PIECES = [
  "0",
  "-1",
  "1e999",
  "1e-999",
  "0x10",
  "1.5",
  "1,5",
  "NaN",
  "Infinity",
  "9007199254740993",
  "9".repeat(25),
  " ",
  "\t",
  "\n",
  "\r\n",
  "\0",
  "\u00a0",
  "\u2028",
  "\ufeff",
  "é",
  "😀",
  '"',
  "\\",
  ",",
  ":",
  "-",
  ".",
  "__proto__",
  [0xff],
  [0x80],
  [0x7f],
  Array(10).fill(0xff),
  [0xff, 0xff, 0xff, 0xff, 0x0f],
].map(bytesOf);

/** Where the word or the line around a place begins and ends. */
function around(bytes, at, separators) {
  let [start, end] = [at, at];
  while (start > 0 && !separators.includes(bytes[start - 1])) start--;
  while (end < bytes.length && !separators.includes(bytes[end])) end++;
  return [start, end];
}

const splice = (bytes, [start, end], ...added) =>
  Buffer.concat([bytes.subarray(0, start), ...added, bytes.subarray(end)]);
const line = (bytes, at) => around(bytes, at, [10]).map((place, isEnd) => place + isEnd);

const EDITS = {
  flip: (bytes, { at, size }) => splice(bytes, [at, at + 1], Buffer.of(bytes[at] ^ (1 << (size % 8)))),
  drop: (bytes, { at, size }) => splice(bytes, [at, at + size]),
  insert: (bytes, { at, piece }) => splice(bytes, [at, at], piece),
  overwrite: (bytes, { at, piece }) => splice(bytes, [at, at + piece.length], piece),
  swapWord: (bytes, { at, piece }) => splice(bytes, around(bytes, at, Buffer.from(' \t\n,;="')), piece),
  copy: (bytes, { at, other, size }) => splice(bytes, [at, at], bytes.subarray(other, other + size)),
  dropLine: (bytes, { at }) => splice(bytes, line(bytes, at)),
  copyLine: (bytes, { at, other }) =>
    splice(bytes, Array(2).fill(line(bytes, at)[0]), bytes.subarray(...line(bytes, other))),
  cut: (bytes, { at }) => bytes.subarray(0, at),
  /** Finds what takes quadratic time, such as a pattern that backtracks. */
  stretch: (bytes, { at, size }) =>
    splice(
      bytes,
      [at, at],
      Buffer.alloc(STRETCH_BYTES, at < bytes.length ? bytes.subarray(at, at + 1 + (size % 3)) : " "),
    ),
};

/** One of the valid `seeds` after up to four edits, which may bring in the format's own `words`. */
export function mutated(seeds, words = []) {
  const place = fc.noBias(fc.nat(1e6));
  const edit = fc.record({
    kind: fc.noBias(fc.constantFrom(...Object.keys(EDITS))),
    at: place,
    other: place,
    size: fc.integer({ min: 1, max: 16 }),
    piece: fc.noBias(
      fc.oneof(...[PIECES, words.map(bytesOf)].flatMap((list) => (list.length ? fc.constantFrom(...list) : []))),
    ),
  });
  return fc.tuple(fc.constantFrom(...seeds.map(bytesOf)), fc.array(edit, { maxLength: 4 })).map(([seed, edits]) =>
    edits.reduce((bytes, { kind, at, other, ...rest }) => {
      const places = { at: at % (bytes.length + 1), other: other % (bytes.length + 1) };
      return EDITS[kind](bytes, { ...rest, ...places }).subarray(0, MOST_BYTES);
    }, seed),
  );
}

export const mutatedText = (seeds, words) => mutated(seeds, words).map(String);

/** What `read` gives, or `undefined` if it refuses with a message for the user. Any other error is a crash. */
export function unlessRefused(read) {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.message.length > 1000) throw new Error("the refusal repeats all of its input", { cause: error });
    return undefined;
  }
}

/**
 * Runs the cases of one test. `prepare` gives the `inputs`, and a `check` that asserts on one and says whether it was accepted,
 * since a run in which all are refused proves little. `found` are inputs that once failed.
 */
export async function fuzz(cases, prepare) {
  const { inputs, check, found = [] } = await prepare();
  let accepted = 0;
  const property = fc.asyncProperty(inputs, async (input) => {
    const [cpu, memory] = [process.cpuUsage(), process.memoryUsage.rss()];
    if (await check(input)) accepted++;
    const { user, system } = process.cpuUsage(cpu);
    if ((user + system) / 1000 > MOST_CPU_MS) throw new Error("this input takes far too long");
    if (process.memoryUsage.rss() - memory > MOST_GROWTH_BYTES) throw new Error("this input takes far too much memory");
  });
  const length = SECONDS ? { numRuns: Infinity, interruptAfterTimeLimit: 1000 * SECONDS } : { numRuns: cases, seed: 1 };
  const run = await fc.check(property, { ...length, examples: found.map((input) => [input]) });
  if (run.counterexample) {
    const [input] = run.counterexample;
    const shown = fc.stringify(Buffer.isBuffer(input) ? input.toString("latin1") : input);
    const short = shown.replaceAll(/(.{1,12}?)\1{100,}/g, "$1$1$1…").slice(0, 2000);
    throw new Error(`with seed ${run.seed}, on ${short}`, { cause: run.errorInstance });
  }
  expect(accepted).toBeGreaterThan(run.numRuns / 20);
}
