import { describe, expect, test } from "vitest";
import { gateConfig } from "../../collector/actions/config.ts";
import { maintenanceWindow, openingOf } from "../../collector/actions/maintenance.ts";
import { DEFAULT_TRY_LIMITS, waitBeforeTry } from "../../shared/tries.ts";

test("an absent key gives the defaults", () => {
  expect(gateConfig.parse(undefined)).toMatchObject({
    dryRun: false,
    confirmWithin: 30_000,
    tries: { backoffMs: 10_000, perHour: 5 },
    stormBrake: { overPercent: 45, overNodes: 3, settle: 120_000 },
  });
});

test.each([
  [{ budgets: { a: {} } }, "exactly one of"],
  [{ budgets: { a: { minAvailable: 1, maxUnavailable: 1 } } }, "exactly one of"],
  [{ budgets: { a: { minAvailable: 0.5 } } }, "whole percentage"],
  [{ budgets: { a: { minAvailable: "150%" } } }, "whole percentage"],
  [{ maintenance: { a: { from: "10pm", to: "23:00" } } }, "is not a time"],
  [{ maintenance: { a: { from: "2027-03-01", to: "2027-03-02" } } }, "is not a time"],
  [{ maintenance: { a: { from: "2027-02-30 10:00", to: "2027-03-02 10:00" } } }, "not in the calendar"],
  [{ maintenance: { a: { from: "2027-03-02 10:00", to: "2027-03-01 10:00" } } }, "must be later"],
  [{ maintenance: { a: { from: "2027-03-02 10:00", to: "11:00" } } }, "alike"],
  [{ maintenance: { a: { from: "10:00", to: "10:00" } } }, "are the same"],
  [{ maintenance: { a: { days: ["satruday"], from: "10:00", to: "11:00" } } }, 'did you mean "saturday"'],
])("%j is refused", (config, message) => {
  expect(gateConfig.safeParse(config).error.issues[0].message).toContain(message);
});

describe("a maintenance window in New York", () => {
  test.each([
    [
      "overnight, seen after midnight",
      { days: ["Fri"], from: "22:00", to: "6:00" },
      "2026-01-10T08:00",
      "2026-01-10T03:00",
      "2026-01-10T11:00",
    ],
    [
      "a week on, once it has closed",
      { days: ["fri"], from: "22:00", to: "06:00" },
      "2026-01-10T11:00",
      "2026-01-17T03:00",
      "2026-01-17T11:00",
    ],
    [
      "over the short night",
      { from: "22:00", to: "06:00" },
      "2026-03-08T04:00",
      "2026-03-08T03:00",
      "2026-03-08T10:00",
    ],
    [
      "from a time that is skipped",
      { from: "02:30", to: "04:00" },
      "2026-03-08T04:00",
      "2026-03-08T07:00",
      "2026-03-08T08:00",
    ],
    [
      "skipped whole",
      { days: ["sunday"], from: "02:00", to: "03:00" },
      "2026-03-08T04:00",
      "2026-03-15T06:00",
      "2026-03-15T07:00",
    ],
    [
      "once through the repeated hour",
      { from: "01:15", to: "01:30" },
      "2026-11-01T04:00",
      "2026-11-01T05:15",
      "2026-11-01T06:30",
    ],
    [
      "a whole day",
      { days: ["sun"], from: "00:00", to: "24:00" },
      "2026-11-01T12:00",
      "2026-11-01T04:00",
      "2026-11-02T05:00",
    ],
    [
      "dated",
      { from: "2026-07-01 08:00", to: "2026-07-03T17:00" },
      "2026-01-01T00:00",
      "2026-07-01T12:00",
      "2026-07-03T21:00",
    ],
    [
      "dated with offsets",
      { from: "2026-07-01T08:00Z", to: "2026-07-01T12:00+02:00" },
      "2026-01-01T00:00",
      "2026-07-01T08:00",
      "2026-07-01T10:00",
    ],
  ])("%s", (_, window, ...times: string[]) => {
    const [now, start, end] = times.map((time) => Date.parse(`${time}Z`));
    expect(openingOf(maintenanceWindow.parse(window), "America/New_York", now)).toEqual({ start, end });
  });

  test("with dates never opens again", () => {
    const window = maintenanceWindow.parse({ from: "2026-07-01 08:00", to: "2026-07-01 09:00" });
    expect(openingOf(window, "America/New_York", Date.parse("2026-07-01T13:00Z"))).toBeUndefined();
  });
});

test.each([
  [[], 0],
  [[-4], 6000],
  [[-100, -4], 16_000],
  [[-4, -300, -200, -100], 76_000],
  [[-500, -400, -300, -200, -100], "used-up"],
  [[-3600, -400, -300, -200, -100], 0],
  [[3600], 10_000],
])("after tries at %j seconds the next waits %s", (tries, wait) => {
  const now = 1e12;
  expect(
    waitBeforeTry(
      tries.map((second) => now + second * 1000),
      now,
      DEFAULT_TRY_LIMITS,
    ),
  ).toBe(wait);
});
