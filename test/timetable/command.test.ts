import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { timeInZone } from "../../cli/time-in-zone.ts";
import { namedZone } from "../../collector/timetable/zone.ts";
import { scratch } from "../support/core.ts";
import { wakeherd } from "../support/daemons.ts";

test("lists classes in the zone, and tells a bad file from wrong usage", async () => {
  const file = join(scratch(), "t.csv");
  writeFileSync(file, "day,start,end,title\nMon-Fri,07:00,08:00,Unix\n");
  const run = (path, from, to) =>
    wakeherd(["timetable", path, "--from", from, "--to", to, "--zone", "Asia/Seoul", "--json"]);
  expect(JSON.parse((await run(file, "2027-03-01", "2027-03-01T22:00Z")).stdout)).toEqual([
    { start: "2027-03-01T07:00:00+09:00", end: "2027-03-01T08:00:00+09:00", title: "Unix", room: null, seats: null },
  ]);
  expect(await run(`${file}x`, "2027-03-01", "2027-03-02")).toMatchObject({ status: 1, stdout: "" });
  expect(await run(file, "2027-03-02", "2027-03-01")).toMatchObject({ status: 2, stdout: "" });
});

test.each([
  ["2027-03-01 14:30", "2027-03-01T05:30Z"],
  ["1 March 2027, 2:30 pm", "2027-03-01T05:30Z"],
  ["2027-03-01", "2027-02-28T15:00Z"],
  ["2027-03-01T14:30Z", "2027-03-01T14:30Z"],
  ["20270301T143000+0100", "2027-03-01T13:30Z"],
  ["2027-03-01 2:30 PM +01:00", "2027-03-01T13:30Z"],
  ["Mon Mar 01 2027 14:30:00 GMT+0100", "2027-03-01T13:30Z"],
  ["2027-03-01 14:30 UTC-5", "2027-03-01T19:30Z"],
  ["2027-03-01 14:30:00,5+01:00", "2027-03-01T13:30:00.500Z"],
  ["1803911400.5", "2027-03-01T14:30:00.500Z"],
])("the zone applies to %s only if it names no offset", (written, instant) => {
  expect(timeInZone(written)(namedZone("Asia/Seoul"))).toBe(Date.parse(instant));
});
