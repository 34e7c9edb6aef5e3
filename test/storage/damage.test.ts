import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { salvage } from "../../collector/backup/salvage.ts";
import { watchStorage } from "../../collector/storage/alarm.ts";
import { Database } from "../../collector/storage/database.ts";
import { openHistory, run, segment } from "../history/segments.ts";
import { memoryLog, openCore, scratch } from "../support/core.ts";

const PAGE_BYTES = 4096;

/** Zeroes each page that holds one of the marks, as a bad sector would. */
function spoil(path, ...marks) {
  const bytes = readFileSync(path);
  for (const mark of marks) {
    for (let at = bytes.indexOf(mark); at >= 0; at = bytes.indexOf(mark, at)) {
      bytes.fill(0, at - (at % PAGE_BYTES), at - (at % PAGE_BYTES) + PAGE_BYTES);
    }
  }
  writeFileSync(path, bytes);
  return bytes;
}

function salvaged(path) {
  const target = join(scratch(), "salvaged.db");
  const source = new DatabaseSync(path);
  onTestFinished(() => source.close());
  return { target, lossIn: salvage(source, target) };
}

function watched(path) {
  vi.useFakeTimers();
  const core = openCore(path);
  const stop = watchStorage(core);
  onTestFinished(() => (stop(), core.database.close(), void vi.useRealTimers()));
  return { ...core, open: () => [...core.alerts.all()].map(({ rule }) => rule) };
}

test("a full disk raises one alarm, which outlasts small writes that succeed and ends once there is room", () => {
  const { database, events, open } = watched(":memory:");
  database.migrate("test", ["CREATE TABLE blobs (bytes BLOB) STRICT"]);
  const writeMuch = () => database.write(() => database.run("INSERT INTO blobs VALUES (zeroblob(100000))"));
  database.get("PRAGMA max_page_count = 1");
  for (let round = 0; round < 10; round++) {
    expect([writeMuch(), database.write(() => {})]).toEqual([false, true]);
    vi.advanceTimersByTime(5000);
    expect([database.fault, open()]).toEqual([undefined, ["wakeherd.cannot-store"]]);
  }
  database.get("PRAGMA max_page_count = 1000");
  vi.advanceTimersByTime(15_000);
  expect(open()).toEqual([]);
  expect(events.list({ kind: "storage", limit: 9 })).toHaveLength(1);
});

test("events that wait for the disk are listed with the stored ones, each once", () => {
  const { database, events } = watched(":memory:");
  const record = (node) => events.record({ kind: "test", node, message: "x".repeat(5000) });
  const nodes = (filter) => events.list({ limit: 9, ...filter }).map(({ node }) => node);
  record(1);
  database.flush();
  database.get("PRAGMA max_page_count = 1");
  [2, 3].forEach(record);
  expect([nodes(), nodes({ nodes: [3] }), nodes({ after: 1, limit: 1 })]).toEqual([[1, 2, 3], [3], [2]]);
  database.get("PRAGMA max_page_count = 1000");
  expect([nodes(), database.fault]).toEqual([[1, 2, 3], undefined]);
});

test("a damaged page fails the reads and writes that meet it, with the remedy and an alarm", () => {
  const path = join(scratch(), "wakeherd.db");
  const first = new Database(path, memoryLog());
  first.migrate("test", ["CREATE TABLE notes (text TEXT) STRICT; INSERT INTO notes VALUES ('mark' || 'ed')"]);
  first.close();
  spoil(path, "marked");
  const { database, open } = watched(path);
  expect(() => database.all("SELECT * FROM notes")).toThrow("wakeherd backup --salvage");
  expect(database.write(() => database.run("INSERT INTO notes VALUES ('more')"))).toBe(false);
  vi.advanceTimersByTime(60_000);
  expect(open()).toEqual(["wakeherd.database-damaged"]);
});

test("a file that is no database is refused by name, and left as it is", () => {
  const path = join(scratch(), "wakeherd.db");
  writeFileSync(path, "x".repeat(9000));
  expect(() => new Database(path, memoryLog())).toThrow(`${path} is damaged`);
  expect(readFileSync(path, "utf8")).toBe("x".repeat(9000));
});

test.each([
  ["id INTEGER PRIMARY KEY, part INTEGER, text TEXT)", (row) => [row * 1e6, 0], [0, 700, 1400, 1999]],
  [
    "id INTEGER PRIMARY KEY, part INTEGER, text TEXT)",
    (row) => [row - (row >> 9) * 2 ** 40, 0],
    [100, 500, 600, 1100, 1999],
  ],
  ["id INTEGER, part INTEGER, text TEXT)", () => [0, 0], [300, 1500]],
  ["id INTEGER, part INTEGER, text TEXT, PRIMARY KEY (id, part)) WITHOUT ROWID", (row) => [row >> 8, row], [300, 1500]],
  ["id TEXT PRIMARY KEY, part INTEGER, text TEXT) WITHOUT ROWID", (row) => [String(1e4 + row), 0], [900]],
])("a salvage loses only the rows on damaged pages of (%s, case %#", (shape, keyOf, hit) => {
  const path = join(scratch(), "wakeherd.db");
  const texts = Array.from({ length: 2000 }, (_, row) => `<${1e4 + row}>${"x".repeat(50)}`);
  const database = new DatabaseSync(path);
  database.exec(`PRAGMA secure_delete = ON; CREATE TABLE notes (${shape}; BEGIN`);
  const insert = database.prepare("INSERT INTO notes VALUES (?, ?, ?)");
  texts.forEach((text, row) => insert.run(...keyOf(row), text));
  database.exec(`COMMIT; VACUUM INTO '${path}.tidy'`);
  database.close();
  const left = new Set(
    spoil(`${path}.tidy`, ...hit.map((row) => texts[row]))
      .toString("latin1")
      .match(/<\d+>x{50}/g),
  );

  const { target, lossIn } = salvaged(`${path}.tidy`);
  const copy = new DatabaseSync(target);
  const kept = copy.prepare("SELECT text FROM notes ORDER BY text").all();
  copy.close();
  expect(lossIn).toEqual(["notes"]);
  expect(kept.map(({ text }) => text)).toEqual(texts.filter((text) => left.has(text)));
});

test("a salvaged history lacks only the damaged chunks, and gives their place to no other node's", async () => {
  const first = openHistory();
  const noisy = { valueAt: (sequence) => Math.sin(sequence) };
  first.history.store([segment(1, 10), segment(11, 400, noisy), segment(401, 800, noisy)]);
  const { bytes } = first.database.get("SELECT bytes FROM history_passing ORDER BY id DESC");
  first.close();
  spoil(first.path, Buffer.from(bytes.subarray(200, 232)));

  const { target, lossIn } = salvaged(first.path);
  const { history, read } = openHistory({ path: target });
  history.store([segment(1, 10, { node: 2 })]);
  expect(lossIn).toEqual(["history_passing", "history_chunks"]);
  expect((await read()).map(([time]) => time)).toEqual(run(1, 400).map(([time]) => time));
  expect(await read(2)).toEqual(run(1, 10));
});

test("a salvage without the CA is refused", () => {
  const path = join(scratch(), "wakeherd.db");
  const database = new Database(path, memoryLog());
  database.migrate("authority", ["CREATE TABLE authority (key TEXT); INSERT INTO authority VALUES ('mark' || 'ed')"]);
  database.close();
  spoil(path, "marked");
  expect(() => salvaged(path)).toThrow("the damage is in the table authority");
});
