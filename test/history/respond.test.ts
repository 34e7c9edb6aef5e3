import { expect, test } from "vitest";
import { Allowance } from "../../collector/history/query/allowance.ts";
import { respond } from "../../collector/history/query/respond.ts";
import { probeFacts } from "../../shared/facts/catalogue.ts";

const query = { fact: probeFacts.get("load.one"), bands: false };
const entryOf = (node, points) => ({ head: { node }, cells: Float64Array.from({ length: 2 * points }, (_, at) => at) });

test("an answer keeps its order where only its start is written ahead", async () => {
  const usage = { queries: 0, points: 0 };
  const sizes = { a: 9000, b: 0, c: 1_000_000, d: 3 };
  async function* entries() {
    for (const [node, points] of Object.entries(sizes)) yield entryOf(node, points);
  }
  const response = await respond(entries(), query, "json", new Allowance(usage, new AbortController().signal));
  const isCounting = (points) => points.every(([time, value], at) => time === 2 * at && value === time + 1);
  expect((await response.json()).map(({ node, points }) => [node, points.length, isCounting(points)])).toEqual(
    Object.entries(sizes).map((size) => [...size, true]),
  );
  expect(usage.queries).toBe(0);
});

test.each(["json", "csv"])("a refusal after the first entries leaves no part of a %s answer", async (format) => {
  async function* entries() {
    yield entryOf("a", 20_000);
    throw new Error("too many points");
  }
  const allowance = new Allowance({ queries: 0, points: 0 }, new AbortController().signal);
  await expect(respond(entries(), query, format, allowance)).rejects.toThrow("too many points");
});
