import { setImmediate as turn } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { Naps } from "../../collector/ingest/naps.ts";

afterEach(() => vi.restoreAllMocks());

test.each([
  ["once for a burst", [0, 0.1, 0.2, 0.3], 0.5, [2]],
  ["not for messages that come apart", [0, 5, 10], 10.1, []],
  ["not after other work", [0, 0.1], 4, []],
])("the collector naps %s", async (_, times, turnEnds, expected) => {
  const slept = [];
  const naps = new Naps((ms) => slept.push(ms));
  vi.spyOn(performance, "now").mockReturnValue(turnEnds);
  for (const time of times) naps.noteMessage(time);
  await turn();
  expect(slept).toEqual(expected);
});
