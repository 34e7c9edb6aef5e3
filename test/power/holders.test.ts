import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { LOT_SIZE } from "../../collector/lots.ts";
import { Holders } from "../../collector/power/holders.ts";

const ids = Array.from({ length: 2.5 * LOT_SIZE }, (_, index) => index + 1);
const HOLDER = ids.at(-1);
const wakeAt = (at) => ({ node: { name: "sleeper" }, at });

beforeEach(() => void vi.useFakeTimers({ toFake: ["performance"] }));
afterEach(() => void vi.useRealTimers());

function afterRestart(wakes) {
  const told = [];
  const plant = {
    core: { fleet: { get: (id) => ({ id }) } },
    settings: { power: {} },
    neighbours: { tell: (id, note) => told.push({ id, times: note.wakes.map(({ at }) => at) }) > 0 },
    wiring: {
      plugsWithMacs: () => [{ macs: ["02:00:00:00:00:01"], subnet: "10.0.0.0/24" }],
      senders: () => [{ id: HOLDER }],
    },
  };
  const allows = vi.fn(() => true);
  const holders = new Holders(plant, allows);
  for (const id of ids) holders.began(id);
  holders.replace(wakes);
  return { holders, told, allows };
}

test("a whole fleet with new sessions is told a lot at a time, and each agent once", () => {
  const { holders, told } = afterRestart([]);
  const lots = Array.from({ length: 4 }, () => (holders.update(), told.length / LOT_SIZE));
  expect(lots).toEqual([1, 2, 2.5, 2.5]);
  expect(told.map(({ id }) => id)).toEqual(ids);
});

test("further lots hear the shares of the last review, which are worked out once", () => {
  const { holders, told, allows } = afterRestart([wakeAt(1000)]);
  holders.update();
  holders.began(HOLDER);
  for (let turn = 0; turn < 3; turn++) holders.update();
  expect(told.filter(({ id }) => id === HOLDER).map(({ times }) => times)).toEqual([[1000], [1000]]);
  expect(allows).toHaveBeenCalledTimes(1);
});

test("a plan that comes between two lots replaces the last review's shares", () => {
  const { holders, told } = afterRestart([wakeAt(1000)]);
  holders.update();
  holders.began(HOLDER);
  holders.replace([wakeAt(2000)]);
  for (let turn = 0; turn < 3; turn++) holders.update();
  expect(told.filter(({ id }) => id === HOLDER).map(({ times }) => times)).toEqual([[1000], [2000]]);
});
