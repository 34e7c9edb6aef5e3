import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { Temporal } from "temporal-polyfill";
import { describe, expect, test } from "vitest";
import { loadTimetable } from "../../collector/timetable/load.ts";
import { instantOf, namedZone } from "../../collector/timetable/zone.ts";
import { scratch } from "../support/core.ts";
import { calendar, linesOf, listed, settingsOf } from "./support.ts";

const zone = "America/New_York";
const SPRING = { zone, from: "2026-03-07T12:00Z", to: "2026-03-08T12:00Z" };
const AUTUMN = { zone, from: "2026-10-31T12:00Z", to: "2026-11-01T12:00Z" };

describe.each([
  ["CSV", (from, to) => `day,start,end\ndaily,${from},${to}\n`],
  [
    "iCalendar",
    (from, to) =>
      calendar([
        `DTSTART;TZID=${zone}:20200101T${from}00 DTEND;TZID=${zone}:2020010${to < from ? 2 : 1}T${to}00 RRULE:FREQ=DAILY`,
      ]),
  ],
])("as the clocks change, in %s", (_, daily) => {
  test.each([
    ["0230", "0500", SPRING, "03-08 07:30 to 03-08 09:00"],
    ["0230", "0300", SPRING, "03-08 07:30 to 03-08 08:00"],
    ["0130", "0300", AUTUMN, "11-01 05:30 to 11-01 08:00"],
    ["2200", "0600", SPRING, "03-08 03:00 to 03-08 10:00"],
    ["2200", "0600", AUTUMN, "11-01 02:00 to 11-01 11:00"],
  ])("%s to %s is held once", async (from, to, span, line) =>
    expect(await listed(daily(from, to), span)).toEqual([line]),
  );
});

test.each([
  ["02:30", "05:00", SPRING, "03-08 07:00 to 03-08 09:00"],
  ["01:30", "03:00", AUTUMN, "11-01 05:30 to 11-01 08:00"],
  ["22:00", "06:00", AUTUMN, "11-01 02:00 to 11-01 11:00"],
])("a patch window from %s to %s opens once, with no timetable", async (from, to, span, line) => {
  const timetable = await loadTimetable(settingsOf({ patchWindows: [{ from, to }] }), zone);
  const sessions = timetable.between(Date.parse(span.from), Date.parse(span.to));
  expect([linesOf(sessions), sessions[0].kind]).toEqual([[`${line} | Patch window`], "patch"]);
});

test.each([zone, "Australia/Lord_Howe", "America/Santiago"])("every hour of a year in %s is Temporal's", (name) => {
  const fast = namedZone(name);
  const hours = Array.from({ length: 8760 }, (_, hour) => Date.UTC(2026, 0, 1, hour, 15));
  const slow = (time) => Temporal.PlainDateTime.from(new Date(time).toISOString().slice(0, -1)).toZonedDateTime(name);
  expect(hours.filter((time) => instantOf(time, fast) !== slow(time).epochMilliseconds)).toEqual([]);
});

test("terms and holidays limit repeating classes by their local day, and no others", async () => {
  const lines = await listed("day,time,title\ndaily,8-9,A\n2027-03-03,10-11,Exam\n", {
    zone: "Asia/Seoul",
    from: "2027-02-20",
    to: "2027-03-20",
    terms: [{ from: "2027-03-01", to: "2027-03-10" }],
    holidays: ["2027-03-02 to 2027-03-03", "5 March 2027", "h.ics", "h.csv"],
    files: {
      "h.ics": calendar(["DTSTART;VALUE=DATE:20200306 RRULE:FREQ=YEARLY"]),
      "h.csv": "from,to,name\n2027-03-07,2027-03-09,Break\n",
    },
  });
  expect(lines.map((line) => line.slice(0, 11))).toEqual(["02-28 23:00", "03-03 01:00", "03-03 23:00", "03-09 23:00"]);
});

test("any span gives just what a longer one has in it", async () => {
  const file = join(scratch(), "t.csv");
  writeFileSync(file, "day,time,end date\ndaily,22-06,\n2027-02-01,9-10,2027-04-01\n");
  const timetable = await loadTimetable(
    settingsOf({ timetable: file, patchWindows: [{ from: "23:00", to: "01:00" }] }),
    "UTC",
  );
  const all = timetable.between(Date.UTC(2027, 0), Date.UTC(2028, 0));
  expect(all).toHaveLength(2 * 366 + 1);
  fc.assert(
    fc.property(fc.nat(5000), fc.integer({ min: 1, max: 1000 }), (hour, hours) => {
      const [from, to] = [Date.UTC(2027, 0, 1, hour), Date.UTC(2027, 0, 1, hour + hours)];
      expect(timetable.between(from, to)).toEqual(all.filter(({ start, end }) => start < to && end > from));
    }),
    { seed: 1, numRuns: 50 },
  );
  expect(() => timetable.between(0, Infinity)).toThrow("over the limit");
});

test.each([
  [{ terms: ["2027-06-01 to 2027-03-01"] }, "before it begins"],
  [{ holidays: ["01/02/2027"] }, "day or the month first"],
  [{ timetable: "ftp://example.org/t.ics" }, "http, https or webcal"],
  [{ patchWindows: [{ from: "2am", to: "04:00" }] }, "is not a time"],
])("the settings %j are refused", (fields, cause) => expect(() => settingsOf(fields)).toThrow(cause));
