import { describe, expect, test } from "vitest";
import { listed } from "./support.ts";

const CLEAN = ["03-01 09:00 to 03-01 10:30 | Networks | B12 | 30", "03-01 14:00 to 03-01 16:00 | Unix | B12 | 12"];
const HEAD = "day,start,end,title,room,seats\n";
const two = (first, second = first) =>
  `${HEAD}${first},9:00,10:30,Networks,B12,30\n${second},14:00,16:00,Unix,B12,12\n`;

test.each([
  ["the plain form", two("Monday")],
  ["UTF-16 with tabs", Buffer.from(`\ufeff${two("Monday").replaceAll(",", "\t")}`, "utf16le")],
  [
    "titles, notes and a total",
    `\ufeffSpring, 2027\r\nPrinted,2027-01-04\r\n\r\n${two("MON")}Ask at the office\nTotal,,,,,42\n`,
  ],
  ["a merged day", two("Monday", "")],
  ["days as headings", `${HEAD}Monday\n,9:00,10:30,Networks,B12,30\n,14:00,16:00,Unix,B12,12`],
  ["German", "Raum;Tag;Uhrzeit;Fach;Plätze\nB12;Mo;9.00 - 10.30 Uhr;Networks;３０\n;Mo.;14–16 Uhr;Unix;12\n"],
  [
    "French",
    "Jour;Début;Fin;Cours;Salle;Effectif\nlundi;9h;10h30;Networks;B12;30\n1 mars 2027;14h;16h00;Unix;B12;12\n",
  ],
  [
    "Korean",
    "요일,시간,과목,강의실,인원\n월,09:00~10:30,Networks,B12,30명\n2027년 3월 1일 (월),오후 2시~4시,Unix,B12,12\n",
  ],
  [
    "12 hours",
    'Course,Days,Time,Location,Students\nNetworks,Mondays,9-10:30 a.m.,B12,30\nUnix,"Mar 1, 2027",2-4pm,B12,12\n',
  ],
  ["lengths", "day,start,Duration (min),title,room,seats\nMon,0900,90,Networks,B12,30\nMon,1400,2h,Unix,B12,12\n"],
  [
    "whole times",
    "start,end,title,room,seats\n2027-03-01 09:00,2027-03-01 10:30,Networks,B12,30\n2027-03-01T23:00+09:00,2027-03-02T01:00+09:00,Unix,B12,12\n",
  ],
  ["a spreadsheet's numbers", `${HEAD}46447,0.375,0.4375,Networks,B12,30.0\n20270301,0.583333,0.666667,Unix,B12,12\n`],
  [
    "a weekday that settles the dates",
    "day,date,time,title,room,seats\nMon,03/01/2027,9-10:30,Networks,B12,30\nMon,03/01/2027,14-16,Unix,B12,12\n",
  ],
  ["another date that settles them", `${two("01/03/2027", "Monday 1 March 2027")}25/03/2027,9:00,10:00,Later,B12,1\n`],
  [
    "a status",
    "day,time,title,room,seats,status\nMon,9-10:30,Networks,B12,30,ok\nTue,9-10,Gone,B12,1,Canceled\nMon,14-16,Unix,B12,12,Cancelled in week 7\n",
  ],
])("reads %s", async (_, text) => expect(await listed(text)).toEqual(CLEAN));

test.each([
  ["Mon-Wed", "1 2 3"],
  ["Sat to Mon", "1 6 7"],
  ["Tues & Thurs", "2 4"],
  ["Mon-Wed-Fri", "1 3 5"],
  ["MWF", "1 3 5"],
  ["TuTh", "2 4"],
  ["weekdays", "1 2 3 4 5"],
  ["Di/Do", "2 4"],
  ["Lu/Mi/Do", "1 3 7"],
  ["miércoles y viernes", "3 5"],
  ["segunda-feira a quarta-feira", "1 2 3"],
  ["월수금", "1 3 5"],
  ["화요일", "2"],
])("the days %s are %s", async (cell, days) => {
  expect((await listed(`day,time\n${cell},9-10\n`)).map((line) => line[4]).join(" ")).toBe(days);
});

test("reads a grid, and days that are ticked", async () => {
  const expected = ["03-01 09:00 to 03-01 10:00 | A", "03-03 09:00 to 03-03 10:00 | A"];
  expect(await listed(",Mon,Tue,Wed\n9:00-10:00,A,,A\n10:00-11:00,,,\n")).toEqual(expected);
  expect(await listed("title,start,end,Mon,Tue,Wed\nA,9:00,10:00,x,no,Y\n")).toEqual(expected);
});

test("a weekly row keeps to its dates, its exceptions and the rows that cancel it", async () => {
  const text = `day,start date,end date,time,title,except,cancelled
Mon-Sun,2027-03-02,2027-03-06,9-10,A,2027-03-03,
Thu,2027-02-01,,11-12,B,,
,2027-03-04,,9-10,A,,yes
,2027-03-05,,,Open day,,yes
`;
  expect((await listed(text)).map((line) => line.slice(0, 11))).toEqual(["03-02 09:00", "03-04 11:00", "03-06 09:00"]);
});

test.each([
  ["", /t: it is empty/],
  [HEAD, /t:1: no classes follow/],
  ["<!DOCTYPE html><title>Sign in</title>", /web page/],
  ["Monday,9:00,10:00,A\n", /t:1: no row names the columns/],
  [`${two("Mon")}Tue,09:00,1`, /t:4: the file stops in the middle/],
  [`${two("Mon")}Tue`, /t:4: the file stops in the middle/],
  [two("Mon", "Mnoday"), /t:3: "Mnoday" is neither/],
  [two("Do"), /t:2: "Do" .* in full/],
  [`${two("Mon")}Tuesdya\n,9:00,10:00,A,B12,3\n`, /t:5: this row has no day/],
  [two("01/03/2027"), /t:2: .* day or the month first/],
  [two("2027-02-30"), /t:2: "2027-02-30"/],
  ["day,date,time\nTue,2027-03-01,9-10\n", /t:2: "2027-03-01" is not a "Tue"/],
  [`${HEAD}Mon,11:00,1:00,A,B12,3\n`, /t:2: .* 24-hour clock/],
  [`${HEAD}Mon,10:00,09:00,A,B12,3\n`, /not after the start/],
  [`${HEAD}Mon,9:00,25:00,A,B12,3\n`, /not a time of day/],
  [`${HEAD}Mon,9:00,,A,B12,3\n`, /no end time/],
  [`${HEAD}Mon,9:00,10:00,A,B12,many\n`, /not a number of seats/],
  [`${HEAD}Mon,9:00,10:00,A, B,B12,3\n`, /more cells than the header/],
  [HEAD + "x".repeat(300_000), /over the limit/],
])("refusal %# names its cause", (text, cause) => expect(listed(text)).rejects.toThrow(cause));

describe("rooms", () => {
  const cells = ["b 12", "B-12", "B11; B12", "Room B12 (PCs)", "B11 and B12", "", "B120", "B12a", "B12 A", "AB12", ""];
  const text = `day,time,room,title\n${cells.map((cell, index) => `Mon,9-10,${cell},${index}`).join("\n")}\n`;

  test("are matched whole, without case or spacing, and a blank may be a merged cell", async () => {
    expect((await listed(text, { room: "B12" })).map((line) => line.split(" | ")[1]).join("")).toBe("012345");
  });

  test("one that no row names is a fault", () =>
    expect(listed(two("Mon"), { room: "B13" })).rejects.toThrow('no class is in the room "B13"; did you mean "B12"?'));
});
