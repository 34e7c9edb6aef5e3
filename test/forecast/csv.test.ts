import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readCsv } from "../../shared/csv.ts";
import { parseTime, parseTimeOrAge } from "../../shared/time-text.ts";
import { scratch } from "../support/core.ts";

function tableOf(text) {
  const file = join(scratch(), "data.csv");
  writeFileSync(file, text);
  return readCsv(file);
}

test.each([
  ["clean", "time,load\n2027-03-01 09:00,1.5\n2027-03-13 14:30,1200\n"],
  ["BOM and CRLF", "\ufefftime,load\r\n2027-03-01 09:00,1.5\r\n2027-03-13 14:30,1200"],
  ["semicolons and decimal commas", "time;load\n01.03.2027 09:00;1,5\n13.03.2027 14:30;1.200\n"],
  ["tabs", "time\tload\n1 Mar 2027 09:00\t1.5\nMarch 13, 2027 2:30 PM\t1,200\n"],
  ["quotes and spaces", '"time", "load"\n"3/1/27 9:00 AM", "1,5"\n"3/13/27 2:30 PM", "1 200"\n'],
  ["titles", "Load; lab, B12\nExported,2027-04-01\n\ntime,load\n01/03/2027 09:00,1.5\n13/03/2027 14:30,1200\n"],
  ["margins and empty rows", ",Load,,\n,,,\n,time,load,\n,1803891600,1.5,\n,,,\n,1804948200000,1200,\n\n"],
  ["a row of units", "time,load\n(UTC),%\n2027-03-01 09:00,1.5\n2027-03-13 14:30,1200\n"],
  ["comments", "# made by cron\ntime,load\n2027-03-01T10:00+01:00,1.5\n# gap\n20270313T143000Z,1.2e3\n"],
  ["two files joined, and a total", "time,load\n2027/03/01 09:00,1.5\ntime,load\n2027/03/13 14:30,1200\nTotal,1201.5"],
])("%s", (_, text) => {
  const table = tableOf(text);
  expect(table.header.cells).toEqual(["time", "load"]);
  expect(table.times(0)).toEqual([Date.UTC(2027, 2, 1, 9), Date.UTC(2027, 2, 13, 14, 30)]);
  expect(table.numbers(1)).toEqual([1.5, 1200]);
});

test.each([
  ["1\n2.5\n\n-3\n", [1, 2.5, -3]],
  ["1\n2,5\n", [1, 2.5]],
  ["load\n1,5\n2,25\n", [1.5, 2.25]],
  ["day,load\n1,5\n2,25\n", [5, 25]],
  ["1,5.5\n2,25\n", [5.5, 25]],
  ["1.234\n2.345\n", [1.234, 2.345]],
  ["host,load\na,1\nb,\nc,N/A\nd\ne,12%\n", [1, undefined, undefined, undefined, 12]],
  ["a;b\n0,5;1,234\n", [1.234]],
  ["7", [7]],
])("the last column of %j", (text, expected) => {
  const table = tableOf(text);
  expect(table.numbers(table.rows[0].cells.length - 1)).toEqual(expected);
});

test("rows know their lines, and a table of words has its header", () => {
  const { header, rows } = tableOf("Rooms\n\nname,floor\n\nlab,ground\nhall,top\n");
  expect([header, ...rows].map(({ line, cells }) => [line, ...cells])).toEqual([
    [3, "name", "floor"],
    [5, "lab", "ground"],
    [6, "hall", "top"],
  ]);
});

test.each([
  ["1,5\n2,25\n", /data.csv:1: "1,5" could be one number or two; add a first line/],
  ["a;b\n1;1.234\n", /data.csv:2: "1.234" could have decimals or thousands/],
  ["a;b\n1;1.5\n2;2,5\n", /data.csv:3: "2,5" does not have "." as its decimal mark/],
  ["a,b\n1,2\n2,2,5\n", /data.csv:3: this row has more cells than the header/],
  ["1.5,2\n3\n4.5,5\n", /data.csv:2: this row has not as many cells as line 1/],
  ["a,1\nb,oops\nc,3\n", /data.csv:2: "oops" is not a number/],
  ["10 200\n11 300\n", /data.csv:1: "10 200" could be one number or two; remove the spaces/],
  ["1\noops\n2\n", /data.csv:2: "oops" is not a number/],
  ["a,b\n1,0x10\n2,1e999\n", /data.csv:2: "0x10" is not a number/],
  ['a,b\n1,"2\n3,4\n', /data.csv:2: a quote is never closed/],
])("%j is refused", (text, message) => {
  expect(() => {
    const table = tableOf(text);
    table.numbers(table.rows[0].cells.length - 1);
  }).toThrow(message);
});

test("a line past the limit is refused", () => {
  expect(() => tableOf(",".repeat(300_000))).toThrow("a line is over the limit of 256 KiB");
});

test("dates that could have the day or the month first are refused", () => {
  expect(() => tableOf("time,a\n01/01/2027,1\n01/02/2027,1\n").times(0)).toThrow(
    /data.csv:3: .* day or the month first/,
  );
});

test.each([
  "2027-03-01T14:30:00Z",
  "2027-03-01 14:30",
  "2027-03-01 14:30:00,000 UTC",
  "2027-03-01T09:00:00-0530",
  "Mon, 01 Mar 2027 15:30:00 GMT+0100",
  "1-Mar-27 2:30 pm",
  "1803911400",
])("%s is half past two", (text) => {
  expect(parseTime(text)).toBe(Date.UTC(2027, 2, 1, 14, 30));
});

test.each(["", "soon", "2027-02-29", "2027-13-01", "2027-03-01 25:00", "2027-03-01 14:30 CET", "27-03-01", "46082.6"])(
  "%j is not a time",
  (text) => expect(() => parseTime(text)).toThrow("is not a time"),
);

test("a duration is that long ago, and a bare number is neither", () => {
  expect(parseTimeOrAge("1m", 100_000)).toBe(40_000);
  expect(() => parseTimeOrAge("10", 0)).toThrow("neither a duration");
});
