import { expect, test } from "vitest";
import { pauses } from "../../collector/history/pauses.ts";

test("background work gives way for as long as the event loop has no rest, and no longer", () => {
  const idleTimes = [5, 5, 6, 6, 6, 6.01, 6.02, 9, 9];
  const next = pauses(() => idleTimes.shift());
  expect(Array.from({ length: 9 }, next)).toEqual([1, 1, 1, 1, 1, 30, 30, 1, 1]);
});
