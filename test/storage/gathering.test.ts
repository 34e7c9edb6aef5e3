import { expect, onTestFinished, test, vi } from "vitest";
import { openCore } from "../support/core.ts";

test.each([
  [999, true],
  [1000, false],
])("of %i changes, whether they still wait after the present turn: %s", (count, waits) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { database } = openCore();
  for (let key = 0; key < count; key++) database.writeSoon(String(key), () => {});
  expect(database.isWaiting).toBe(true);
  vi.advanceTimersByTime(1);
  expect(database.isWaiting).toBe(waits);
});
