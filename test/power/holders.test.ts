import { expect, test } from "vitest";
import { LOT_SIZE } from "../../collector/lots.ts";
import { Holders } from "../../collector/power/holders.ts";

test("a whole fleet with new sessions is told a lot at a time, and each agent once", () => {
  const told = [];
  const plant = {
    core: { fleet: { get: (id) => ({ id }) } },
    settings: { power: {} },
    neighbours: { tell: (id) => told.push(id) > 0 },
  };
  const holders = new Holders(plant, () => true);
  const ids = Array.from({ length: 2.5 * LOT_SIZE }, (_, index) => index + 1);
  for (const id of ids) holders.began(id);
  holders.replace([]);
  const lots = Array.from({ length: 4 }, () => (holders.update(), told.length / LOT_SIZE));
  expect(lots).toEqual([1, 2, 2.5, 2.5]);
  expect(told).toEqual(ids);
});
