import { existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Stored } from "../../agent/stored.ts";
import { memoryLog, scratch } from "../support/core.ts";

function open() {
  const log = memoryLog();
  const file = new Stored(join(scratch(), "file.json"), log);
  file.write({ tries: 5 });
  return { file, log };
}

test.each([
  ['"tries":5', '"tries":4', "it is damaged"],
  ['"version":1', '"version":2', "needs a newer Wakeherd"],
])("a file in which %s has become %s is not believed, and not overwritten", (before, after, cause) => {
  const { file, log } = open();
  const text = readFileSync(file.path, "utf8").replace(before, after);
  writeFileSync(file.path, text);
  expect(file.read()).toBeUndefined();
  file.write({ tries: 0 });
  expect(log.lines).toEqual([expect.stringContaining(cause)]);
  expect(readFileSync(`${file.path}.unread`, "utf8")).toBe(text);
});

test.each([{ tries: 1 }, undefined])("once the disk works, it has the last order and no older one: %j", (last) => {
  const { file } = open();
  mkdirSync(`${file.path}.new`);
  expect(file.replace({ tries: 2 })).toBe(false);
  expect(existsSync(file.path)).toBe(false);
  file.replace(last);
  rmdirSync(`${file.path}.new`);
  file.retry(Infinity);
  expect(file.read()).toEqual(last);
});
