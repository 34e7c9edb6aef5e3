import { constants, setPriority } from "node:os";
import { expect, test } from "vitest";
import { runChaos } from "./chaos.ts";

/** WAKEHERD_SEEDS is a span such as `1-200`, or one seed to replay. */
const [from, to = from] = (process.env.WAKEHERD_SEEDS ?? "1-12").split("-").map(Number);

/** The seeds are dealt out to two test files, so that two cores share them. */
export function testSeeds(half) {
  // Real daemons in other test files run meanwhile, and have deadlines to keep. A seed may wait minutes for a core.
  setPriority(constants.priority.PRIORITY_LOW);
  const seeds = Array.from({ length: to - from + 1 }, (_, index) => from + index);
  const own = seeds.length === 1 ? seeds : seeds.filter((seed) => seed % 2 === half);
  test.each(own)("2,000 nodes keep every promise through the faults of seed %i", { timeout: 0 }, async (seed) => {
    const { faults, story, frames } = runChaos(seed);
    expect(faults.slice(0, 10), `replay with WAKEHERD_SEEDS=${seed}\n${story.join("\n")}\n`).toEqual([]);
    expect(frames).toBeGreaterThan(30_000);
    // The runner's own messages wait while a seed runs.
    await new Promise(setImmediate);
  });
}
