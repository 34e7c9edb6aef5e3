import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { DatabaseSync } from "@photostructure/sqlite";
import fc from "fast-check";
import { expect, test } from "vitest";
import { salvage } from "../../collector/backup/salvage.ts";
import { SAMPLES, samplesOf } from "../formats/names.ts";
import { scratch } from "../support/core.ts";
import { fuzz, unlessRefused } from "./fuzz.ts";

const PAGE_BYTES = 4096;

function using(path, use) {
  const database = new DatabaseSync(path);
  try {
    return use(database);
  } finally {
    database.close();
  }
}

/** Each table's rows, as text. */
function rowsOf(database) {
  const tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all();
  const textOf = (row) =>
    Object.values(row)
      .map((value) => (value instanceof Uint8Array ? Buffer.from(value).toString("hex") : value))
      .join();
  return new Map(tables.map(({ name }) => [name, database.prepare(`SELECT * FROM ${name}`).all().map(textOf)]));
}

test("a salvage of a history with bad sectors is a sound database, and names each table that has lost rows", () =>
  fuzz(25, () => {
    const whole = gunzipSync(readFileSync(join(SAMPLES, samplesOf("chunks")[0])));
    const folder = scratch();
    let count = 0;
    writeFileSync(join(folder, "whole"), whole);
    const before = using(join(folder, "whole"), rowsOf);
    const page = fc.noBias(fc.integer({ min: 1, max: whole.length / PAGE_BYTES - 1 }));
    return {
      inputs: fc.array(fc.tuple(page, fc.constantFrom(0, 0xff)), { minLength: 1, maxLength: 3 }),
      check(sectors) {
        const [source, target] = ["source", "target"].map((name) => join(folder, `${name}-${++count}`));
        const bytes = Buffer.from(whole);
        for (const [number, byte] of sectors) bytes.fill(byte, number * PAGE_BYTES, (number + 1) * PAGE_BYTES);
        writeFileSync(source, bytes);
        const lossIn = unlessRefused(() => using(source, (database) => salvage(database, target)));
        rmSync(source);
        if (!lossIn) return false;
        const after = using(target, rowsOf);
        expect(using(target, (database) => database.prepare("PRAGMA integrity_check").get().integrity_check)).toBe(
          "ok",
        );
        const shorter = [...before].filter(([table, rows]) => after.get(table).length < rows.length);
        expect(lossIn).toEqual(expect.arrayContaining(shorter.map(([table]) => table)));
        expect([...after].filter(([table, rows]) => rows.length > before.get(table).length)).toEqual([]);
        rmSync(target);
        return true;
      },
    };
  }));
