import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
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
