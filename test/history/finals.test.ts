import fc from "fast-check";
import { expect, test } from "vitest";
import { deleteFinal, insertFinal, openFinal, PAGE_BYTES } from "../../collector/history/store/finals.ts";
import { DAY, HOUR, openHistory, run, segment, T0 } from "./segments.ts";

const noise = Buffer.from(Array.from({ length: 30_000 }, (_, at) => (at * at) / 7));
const size = fc.oneof(fc.constantFrom(0, 1, PAGE_BYTES - 1, PAGE_BYTES, 2 * PAGE_BYTES), fc.nat(10_000), fc.nat(99));

test("any stretch of a chunk comes back, whichever of its neighbours come and go, and the last takes its pages along", () => {
  const { database, count } = openHistory();
  const change = fc.record({ shelf: fc.integer({ min: 1, max: 3 }), size, cut: fc.nat(), deletes: fc.boolean() });
  const kept = [];
  database.write(() => {
    for (const { shelf, size: length, cut, deletes } of fc.sample(change, { seed: 1, numRuns: 150 })) {
      const bytes = noise.subarray(cut % 999, (cut % 999) + length);
      kept.push({ shelf, bytes, size: length, id: insertFinal(database, shelf, bytes) });
      if (deletes) deleteFinal(database, kept.splice(cut % kept.length, 1)[0]);
      const wrong = kept.filter((final) => {
        const [from, stored] = [cut % (final.size + 1), openFinal(database, final)];
        if (from < final.size) stored.load(from, final.size);
        return !final.bytes.subarray(from).equals(stored.bytes.subarray(from));
      });
      expect(wrong).toEqual([]);
    }
    for (const final of kept) deleteFinal(database, final);
  });
  expect(count("history_pages")).toBe(0);
});

test("chunks of any size fill the database's pages", () => {
  const { database } = openHistory();
  const sizes = fc.sample(size, { seed: 2, numRuns: 300 });
  database.write(() => sizes.forEach((length, at) => insertFinal(database, 1 + (at % 3), noise.subarray(0, length))));
  const { taken } = database.get("SELECT sum(pgsize) AS taken FROM dbstat WHERE name = 'history_pages'");
  expect(taken / sizes.reduce((sum, length) => sum + length)).toBeLessThan(1.04);
});

test("a lost page is damage, but not one that expired after its chunk was listed", async () => {
  const { history, database, pass, read, ask } = openHistory({ config: { keep: { raw: "1d" } } });
  history.store([segment(1, 10)]);
  pass(HOUR);
  expect(await read()).toEqual(run(1, 10));
  const [chunk] = history.reader.snapshot(1, { shelf: 1 }, T0, T0 + DAY).chunks;
  database.write(() => database.run("DELETE FROM history_pages"));
  expect(await ask({})).toMatchObject([{ damaged: 1, points: [] }]);
  pass(DAY);
  expect(history.reader.readSheet(1, chunk, { wanted: () => [] }, undefined, () => {})).toBe(true);
});
