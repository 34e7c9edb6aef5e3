import { expect, test } from "vitest";
import { listed } from "./support.ts";

const TERM = ["2027-03-03 to 2027-04-30"];

/** The Thursdays on which it is held. */
async function held(heading, cells, terms = TERM) {
  const rows = [cells].flat().map((cell) => `Thursday,09:00,10:00,${cell}\n`);
  const lines = await listed(`day,start,end,${heading}\n${rows.join("")}`, {
    from: "2027-02-01",
    to: "2027-05-01",
    terms,
  });
  return lines.map((line) => line.slice(0, 5)).join(" ");
}

test.each([
  ["weeks", "1-3", TERM, "03-04 03-11 03-18"],
  ["Teaching Weeks", '"Wk 2, 4 – 5"', TERM, "03-11 03-25 04-01"],
  ["week", "w7 to w20", TERM, "04-15 04-22 04-29"],
  ["weeks", "even", TERM, "03-11 03-25 04-08 04-22"],
  ["weeks", "1-4 (odd)", TERM, "03-04 03-18"],
  ["weeks", "", ["2027-03-01 to 2027-03-12"], "03-04 03-11"],
  ["weeks", "All weeks", ["2027-03-01 to 2027-03-12"], "03-04 03-11"],
  ["weeks", "2", ["2027-02-07 to 2027-02-28", "2027-04-05 to 2027-04-30"], "02-18 04-15"],
  ["KW", "10-11", [], "03-11 03-18"],
  ["calendar weeks", "50-6", [], "02-04 02-11"],
  ["start date,weeks", ["2027-03-01,1-2", "2027-03-01,4-5"], [], "03-04 03-11 03-25 04-01"],
  ["start date,weeks", ["2027-03-04,1-2", "2027-03-25,4-5"], [], "03-04 03-11 03-25 04-01"],
  ["date,week", "2027-03-18,C", [], "03-18"],
])("%s of %j in %j", async (heading, cells, terms, days) => {
  expect(await held(heading, cells, terms)).toBe(days);
});

test.each([
  ["weeks", "1-6", [], "nothing says when week 1"],
  ["start date,weeks", "2027-03-25,4-5", [], "nothing says when week 1"],
  ["start date,weeks", "2027-03-04,6", TERM, "one week or a number of weeks"],
  ["weeks", "36-48", TERM, "calendar weeks"],
  ["week", "A", TERM, "not a list of weeks"],
  ["weeks", "06-Jan", TERM, "formatted as text"],
  ["weeks", "6-1", TERM, "not a list of weeks"],
])("%s of %j is refused", async (heading, cell, terms, cause) => {
  await expect(held(heading, cell, terms)).rejects.toThrow(new RegExp(`t:2: .*${cause}`));
});
