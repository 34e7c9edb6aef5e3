import { expect, test } from "vitest";
import { Election, RANKED_PER_TICK } from "../../collector/tree/election.ts";

const SIZE = RANKED_PER_TICK / 2;
const CELLS = [0, 1, 2, 3, 4, 5];

/** Cells with sitting aggregators, which all fall due at one moment, as after a start. */
function fleet() {
  const [ranked, unfit, elected] = [new Set(), new Set(), []];
  const records = CELLS.map((cell) => {
    return { cell: `c${cell}`, domain: `c${cell}`, serial: 1, terms: [{ node: cell * SIZE, epoch: 1 }] };
  });
  const electorate = {
    obstacle() {},
    disqualification: (node) => (unfit.has(node) ? "it is unfit" : undefined),
    isUp: () => true,
    isUnwell: () => false,
    forecast: (node) => void ranked.add(Math.floor(node / SIZE)),
  };
  const election = new Election(
    records,
    electorate,
    ({ type, record }) => type === "elected" && elected.push(record.cell),
  );
  for (let node = 0; node < CELLS.length * SIZE; node++) {
    const cell = `c${Math.floor(node / SIZE)}`;
    election.enlist(node, cell, cell);
  }
  const rankedAt = (now) => {
    ranked.clear();
    election.tick(now);
    return [...ranked];
  };
  return { election, rankedAt, unfit, elected };
}

test("cells that fall due together are ranked over several ticks, and one that keeps changing holds up no other", () => {
  const { election, rankedAt } = fleet();
  expect(rankedAt(10_000)).toEqual([0, 1]);
  election.changed(0);
  expect([rankedAt(11_000), rankedAt(11_100), rankedAt(11_200), rankedAt(11_300)]).toEqual([[2, 3], [4, 5], [0], []]);
});

test("an aggregator that cannot go on is replaced at once, however many cells wait", () => {
  const { rankedAt, unfit, elected } = fleet();
  unfit.add(5 * SIZE);
  expect([rankedAt(10_000), elected]).toEqual([[5, 0, 1], ["c5"]]);
});
