import fc from "fast-check";
import { expect, test } from "vitest";
import { LANES, laneOf } from "../../collector/history/codec/envelope.ts";
import { deleteFinal, insertFinal, readFinal } from "../../collector/history/store/finals.ts";
import { openHistory } from "./segments.ts";

const PAGE_BYTES = 4057;
/** Every byte value, since SQLite joins them as text. */
const noise = Buffer.from(Array.from({ length: 30_000 }, (_, at) => (at * at) / 7));
const hex = (parts) => Buffer.concat(parts.filter(Boolean)).toString("hex");

test("each lane comes back behind the first section, wherever the pages are cut, until its chunk is deleted", () => {
  const { database, count } = openHistory();
  const topics = Array.from({ length: 40 }, (_, at) => `topic${at}`);
  const size = fc.oneof(fc.constantFrom(0, 1, PAGE_BYTES - 1, PAGE_BYTES, 2 * PAGE_BYTES), fc.nat(10_000));
  const samples = fc.sample(fc.array(size, { minLength: LANES, maxLength: LANES }), { seed: 1, numRuns: 20 });
  const edges = [0, 1, PAGE_BYTES].map((each) => Array(LANES).fill(each));
  const first = noise.subarray(0, 50);
  database.write(() => {
    const chunks = [...edges, ...samples].map((sizes) => {
      const lanes = sizes.map((length, lane) => (length > 0 ? noise.subarray(99 * lane, 99 * lane + length) : null));
      return { lanes, id: insertFinal(database, [first, ...lanes]) };
    });
    for (const { id, lanes } of chunks) {
      expect(hex([readFinal(database, id, undefined)])).toBe(hex([first, ...lanes]));
      for (const topic of topics)
        expect(hex([readFinal(database, id, topic)])).toBe(hex([first, lanes[laneOf(topic)]]));
      deleteFinal(database, id);
      expect(readFinal(database, id, undefined)).toBeUndefined();
    }
  });
  expect(count("history_pages")).toBe(0);
});
