import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Journal } from "../../collector/actions/journal.ts";
import { appendManifest, transfer } from "../../collector/backup/archive.ts";
import { backUp } from "../../collector/backup/backup.ts";
import { checkRoom } from "../../collector/backup/folder.ts";
import { LostJoins } from "../../collector/backup/lost-joins.ts";
import { checkBackup, restore } from "../../collector/backup/restore.ts";
import { readCollectorConfig } from "../../collector/config.ts";
import { Roster } from "../../collector/fleet/roster.ts";
import { claimDataFolder } from "../../collector/storage/data-folder.ts";
import { Appointments } from "../../collector/tree/appointments.ts";
import { openCore, scratch } from "../support/core.ts";

function openFolder(data) {
  const folder = claimDataFolder(data);
  const core = openCore(folder.databasePath);
  const roster = new Roster(core, readCollectorConfig(undefined));
  const parts = { journal: new Journal(core.database), appointments: new Appointments(core, undefined) };
  const add = (name) => roster.declare(name, { domain: "lab", addresses: [] }).id;
  const names = () => [...core.fleet.all()].map(({ name }) => name);
  return { ...core, ...parts, add, names, close: () => (core.database.close(), folder.release()) };
}

/** A backup with the node "kept", of a folder that has since gained the node "later" and is no longer in use. */
async function backedUp() {
  const [data, file] = [join(scratch(), "data"), join(scratch(), "a.backup")];
  const collector = openFolder(data);
  collector.add("kept");
  mkdirSync(join(data, "modules/deep"), { recursive: true });
  writeFileSync(join(data, "modules/deep/ä b.js"), "code", { mode: 0o600 });
  writeFileSync(join(data, "empty"), "");
  await backUp(data, file, false);
  collector.add("later");
  collector.close();
  return { data, file };
}

test("a backup from a later Wakeherd is refused before anything is replaced", async () => {
  const { data, file } = await backedUp();
  const { files, ...manifest } = await checkBackup(file);
  const archive = await open(file, "a+");
  await archive.truncate(files.reduce((sum, { bytes }) => sum + bytes, 0));
  await appendManifest(archive, { ...manifest, files, version: "999.0.0" }).finally(() => archive.close());
  await expect(restore(file, data, true)).rejects.toThrow("made by Wakeherd 999.0.0");
  expect(namesIn(data)).toEqual(["kept", "later"]);
});

function namesIn(data) {
  const collector = openFolder(data);
  collector.close();
  return collector.names();
}

test("a restore brings back every file, with what was only in the write-ahead log", async () => {
  const { file } = await backedUp();
  const data = join(scratch(), "new");
  await restore(file, data, false);
  expect(readdirSync(data).sort()).toEqual(["collector.lock", "empty", "modules", "wakeherd.db"]);
  expect(readFileSync(join(data, "modules/deep/ä b.js"), "utf8")).toBe("code");
  expect([data, join(data, "wakeherd.db")].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(namesIn(data)).toEqual(["kept"]);
});

test("a backup neither waits for a write that is under way nor contains it", async () => {
  const [data, file, again] = [scratch(), join(scratch(), "a.backup"), scratch()];
  const collector = openFolder(data);
  onTestFinished(collector.close);
  collector.add("kept");
  collector.database.run("BEGIN IMMEDIATE");
  collector.database.run("DELETE FROM nodes");
  await backUp(data, file, false);
  collector.database.run("COMMIT");
  await restore(file, again, false);
  expect(namesIn(again)).toEqual(["kept"]);
});

test("data in the way is refused, and with force is set aside and left out of later backups", async () => {
  const { data, file } = await backedUp();
  await expect(restore(file, data, false)).rejects.toThrow("holds data");
  expect(namesIn(data)).toEqual(["kept", "later"]);
  const { replaced } = await restore(file, data, true);
  expect([namesIn(data), namesIn(replaced)]).toEqual([["kept"], ["kept", "later"]]);
  const { files } = await backUp(data, scratch(), false);
  expect(files.map(({ path }) => path).sort()).toEqual(["empty", "modules/deep/ä b.js", "wakeherd.db"]);
});

test("not even force moves the files of a folder that is not a collector's", async () => {
  const { file } = await backedUp();
  await expect(restore(file, join(file, ".."), true)).rejects.toThrow("not a collector's");
  expect(existsSync(file)).toBe(true);
});

test("ids that may have been given out since the backup are never given again, and each is found once", async () => {
  const { data, file } = await backedUp();
  await restore(file, data, true);
  const collector = openFolder(data);
  onTestFinished(collector.close);
  const lost = new LostJoins(collector.database);
  const fresh = collector.add("new");
  expect([1, 2, fresh].map((id) => lost.has(id))).toEqual([false, true, false]);
  collector.database.write(() => lost.found(2, 200_000));
  expect(lost.has(2)).toBe(false);
});

const flipped = (at) => (bytes) => bytes.with(at, bytes.at(at) ^ 1);

test.each([
  ["a flipped bit in the database", flipped(5000), "wakeherd.db is not as it was written"],
  ["a flipped bit in the list", flipped(-100), "its list of files is not as it was written"],
  ["a missing start", (bytes) => bytes.subarray(1), "its list of files"],
  ["a missing end", (bytes) => bytes.subarray(0, -1), "cut short"],
  ["no content", () => "", "is not a file from"],
  [
    "a later format",
    (bytes) => Buffer.from(bytes.toString("latin1").replace("backup 0001", "backup 0002"), "latin1"),
    "format 2",
  ],
])("a backup with %s is refused, and the folder stays as it was", async (_, damage, cause) => {
  const { data, file } = await backedUp();
  writeFileSync(file, damage(readFileSync(file)));
  const names = () => readdirSync(data).filter((name) => !/-(?:wal|shm)$/.test(name));
  const before = names();
  await expect(checkBackup(file)).rejects.toThrow(cause);
  await expect(restore(file, data, true)).rejects.toThrow(cause);
  expect(names()).toEqual(before);
  expect(namesIn(data)).toEqual(["kept", "later"]);
});

test("a backup cannot write outside the folder", async () => {
  const folder = scratch();
  const file = join(folder, "odd.backup");
  writeFileSync(file, "text");
  const archive = await open(file, "a+");
  const files = [{ path: "../../outside", mode: 0o600, ...(await transfer(archive, 0, 4)) }];
  await appendManifest(archive, { madeAt: new Date().toISOString(), host: "h", version: "1", nodes: 0, files });
  await archive.close();
  await expect(restore(file, join(folder, "data"), false)).rejects.toThrow("damaged");
  expect(existsSync(join(folder, "outside"))).toBe(false);
});

test("a backup that cannot be made says why, and leaves the last one alone", async () => {
  const { data, file } = await backedUp();
  await expect(backUp(scratch(), file, true)).rejects.toThrow("holds no collector's data");
  await expect(backUp(data, file, false)).rejects.toThrow("--force");
  await expect(backUp(data, join(data, "modules"), false)).rejects.toThrow("put it elsewhere");
  await expect(backUp(data, join(scratch(), "none/a"), false)).rejects.toThrow("make it first");
  expect(() => checkRoom(data, 1e18)).toThrow("MB are needed");
  const database = join(data, "wakeherd.db");
  writeFileSync(database, readFileSync(database).fill(7, 8192));
  await expect(backUp(data, file, true)).rejects.toThrow("backup --salvage");
  expect(readdirSync(join(file, ".."))).toEqual(["a.backup"]);
  expect(await checkBackup(file)).toMatchObject({ nodes: 1 });
});
