import { expect, test } from "vitest";
import { SteadyClock } from "../../agent/steady-clock.ts";

test("setting the wall clock moves nothing, and a sleep counts in full", () => {
  const time = { wall: 5000, monotonic: 100, sinceBoot: 900 };
  const clock = new SteadyClock({
    wall: () => time.wall,
    monotonic: () => time.monotonic,
    sinceBoot: () => time.sinceBoot,
  });
  time.wall += 16 * 3_600_000;
  expect([clock.woke(), clock.now()]).toEqual([false, 5000]);
  time.wall += 7_200_000;
  time.sinceBoot += 7_200_000;
  expect([clock.woke(), clock.now(), clock.woke()]).toEqual([true, 7_205_000, false]);
});
