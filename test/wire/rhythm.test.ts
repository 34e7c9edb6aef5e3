import fc from "fast-check";
import { expect, test } from "vitest";
import { tickShift, untilBatch } from "../../shared/wire/rhythm.ts";

const time = fc.integer({ min: 2 ** 40, max: 2 ** 42 });

test("one small shift brings a tick to where it stays, and a watched batch leaves just after it", () => {
  const property = fc.property(time, fc.constantFrom(100, 500, 1000), fc.boolean(), (due, tickMs, isWatched) => {
    const shifted = due + tickShift(due, tickMs);
    expect(shifted - due).toBeGreaterThanOrEqual(-20);
    expect(shifted - due).toBeLessThan(80);
    const misses = (isWatched ? [21] : [21, 121]).map((waitMs) => Math.abs(untilBatch(shifted, isWatched) - waitMs));
    expect(Math.min(...misses)).toBeLessThanOrEqual(2);
    expect(shifted % 1000).toBeGreaterThan(15);
    expect(shifted % 1000).toBeLessThan(925);
    expect(tickShift(shifted + tickMs, tickMs)).toBe(0);
  });
  fc.assert(property, { seed: 1 });
});

test("ticks that could not keep the rhythm keep their interval", () => {
  expect([750, 250, 50].map((tickMs) => tickShift(1_000_060, tickMs))).toEqual([0, 0, 0]);
});
