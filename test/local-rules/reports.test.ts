import { join } from "node:path";
import { expect, test } from "vitest";
import { Logbook } from "../../agent/local-rules/logbook.ts";
import { Stored } from "../../agent/stored.ts";
import { MOST_REPORTS } from "../../shared/rules/local.ts";
import { memoryLog, scratch } from "../support/core.ts";
import { outage, START, startRig } from "./rig.ts";

const report = (key, more = {}) => {
  return { key, rule: "mend", service: "app", time: START, outcome: "failed", reason: "", facts: [], ...more };
};

test("a report outlasts lost notes and restarts of both ends, and is logged once", async () => {
  const rig = await startRig();
  outage(rig);
  await rig.run(20);
  rig.loses = (note) => note.reports;
  await rig.connect();
  await rig.startAgent();
  expect(rig.actionLog()).toEqual([]);

  rig.loses = (note) => note.taken;
  await rig.connect();
  rig.startCollector();
  rig.loses = () => false;
  await rig.connect();
  await rig.run(90);
  expect(rig.actionLog()).toMatchObject([{ outcome: "succeeded", time: new Date(START + 16_000).toISOString() }]);
  expect(rig.told.filter(({ taken }) => taken)).toHaveLength(1);
});

test("a report is not taken while the collector's disk is full", async () => {
  const rig = await startRig();
  const { database } = rig.core;
  database.migrate("ballast", ["CREATE TABLE ballast (bytes BLOB)"]);
  database.get(`PRAGMA max_page_count = ${database.get("PRAGMA page_count").page_count}`);
  database.writeSoon("ballast", () => database.run("INSERT INTO ballast VALUES (zeroblob(1000000))"));
  outage(rig);
  await rig.run(20);
  await rig.connect();
  expect(rig.told.filter(({ taken }) => taken)).toEqual([]);

  database.get("PRAGMA max_page_count = 100000");
  await rig.run(31);
  expect(rig.actionLog()).toHaveLength(1);
  expect(rig.told.filter(({ taken }) => taken)).toHaveLength(1);
});

test("the collector tames what an agent reports, and a faulty report does not hold up the next", async () => {
  const rig = await startRig();
  const wild = report("wild", { time: 1e15, reason: `\u001b[2J${"x".repeat(5000)}`, facts: [{ fact: {} }] });
  rig.fromAgent({ reports: [report("faulty", { outcome: "pending" }), wild] });
  expect(rig.actionLog()).toMatchObject([
    { time: new Date().toISOString(), reason: ` [2J${"x".repeat(996)}`, facts: [] },
  ]);
  expect(rig.told.at(-1)).toEqual({ taken: ["faulty", "wild"] });
  for (const note of [null, { reports: [{}] }, { reports: Array.from({ length: 21 }, () => wild) }]) {
    expect(() => rig.fromAgent(note)).toThrow("faulty");
  }
});

test("one node cannot flood the action log", async () => {
  const rig = await startRig();
  for (let index = 0; index < 2 * MOST_REPORTS + 50; index++) rig.fromAgent({ reports: [report(`k${index}`)] });
  expect(rig.actionLog()).toHaveLength(2 * MOST_REPORTS);
});

function openBook() {
  return new Logbook(new Stored(join(scratch(), "book"), memoryLog()), () => START);
}

test("a full logbook drops refusals first, and then the oldest", () => {
  const book = openBook();
  for (let key = 0; key < MOST_REPORTS + 2; key++) book.addReport(report(key, key === 7 ? { outcome: "refused" } : {}));
  expect(book.reports).toHaveLength(MOST_REPORTS);
  expect(book.reports.slice(0, 7).map(({ key }) => key)).toEqual([1, 2, 3, 4, 5, 6, 8]);
});

test("a copy of a machine does not report what the original did", () => {
  const book = openBook();
  book.belongTo(1);
  book.addReport(report("a"));
  book.belongTo(1);
  expect(book.reports).toHaveLength(1);
  book.belongTo(2);
  expect(book.reports).toEqual([]);
});
