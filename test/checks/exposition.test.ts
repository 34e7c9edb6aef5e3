import { createServer } from "node:http";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ExpositionReader } from "../../agent/checks/exposition.ts";
import { MetricList } from "../../agent/checks/metric-list.ts";
import { prometheusText } from "../../shared/prometheus/text.ts";
import { listening, tryOnce, valuesOf } from "./rig.ts";

function read(chunks, choice = {}) {
  const list = new MetricList({ keep: [], drop: [], maxSeries: 2000, ...choice });
  const reader = new ExpositionReader(list);
  for (const chunk of [chunks].flat()) reader.take(chunk);
  reader.end();
  return list;
}

const HISTOGRAM = `# HELP wait Time spent.
# TYPE wait histogram
wait_bucket{le="+Inf"} 3
wait_sum 0.5
wait_count 3
# TYPE go_threads gauge
go_threads 7
`;

test.each([
  ["a 1.5e3 1700000000000", { a: 1500 }],
  ["\ufeff  a\t-.5\r\n\r\n# note\r\n", { a: -0.5 }],
  ['a { z = "1" , b="2", } 3', { 'a{"b":"2","z":"1"}': 3 }],
  ['a{b="",c="x} #\\"\\\\\\n"}4', { 'a{"c":"x} #\\"\\\\\\n"}': 4 }],
  ["a{} NaN\nb +Inf\nc:d -inf", { a: NaN, b: NaN, "c:d": NaN }],
  ['a_total 1 1700000000.5 # {trace_id="x"} 1.0\n# EOF', { a_total: 1 }],
  ["a 1\na 2", { a: 1 }],
  ['a{__check="other",__proto__="x"} 1', { 'a{"exported__check":"other","exported__proto__":"x"}': 1 }],
])("%j", (text, values) => {
  expect(valuesOf(read(text))).toEqual(values);
});

test.each([
  ["a 1\n<html>", "line 2 is not a metric's name"],
  ["disk-free 1", "is not a metric's name"],
  ["a 1,5", "decimal point"],
  ["a 0x10", "must end in one number"],
  ["a 1 MB", "no unit"],
  ["a{b=c} 1", "must have its labels as"],
  ['a{b="1",b="2"} 1', 'has the label "b" twice'],
  [`a{b="${"x".repeat(70_000)}`, "over the limit of 64 KiB"],
])("fault %# is named", (text, words) => {
  expect(() => read(text)).toThrow(words);
});

test("the parts of a family have its type", () => {
  const { metrics } = read(
    `${HISTOGRAM}# TYPE jobs counter\njobs_total 1\n# TYPE v info\nv_info 1\ngo_threads_count 1`,
  );
  const types = ["histogram", "histogram", "histogram", "gauge", "counter", "untyped", "untyped"];
  expect(metrics.map(({ type }) => type)).toEqual(types);
});

test("keep and drop take names or families, and the limit counts what is kept", () => {
  const names = (choice) => read(HISTOGRAM, choice).metrics.map(({ name }) => name);
  expect(names({ keep: ["wait"], drop: ["*_bucket"] })).toEqual(["wait_sum", "wait_count"]);
  expect(names({ drop: ["wait"], maxSeries: 1 })).toEqual(["go_threads"]);
  expect(read(HISTOGRAM, { drop: ["wait"], maxSeries: 1 }).warning).toBeUndefined();
  expect(read(HISTOGRAM, { maxSeries: 1 }).warning).toContain('3 series past "maxSeries" (1)');
});

test("what is written is read back, wherever the text is cut", () => {
  const label = fc.string({
    unit: fc.constantFrom("a", " ", '"', "\\", "\n", "{", "}", ",", "=", "#", "😀"),
    minLength: 1,
  });
  const value = fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0);
  const property = fc.property(label, value, fc.nat(80), (text, number, cut) => {
    const point = { family: { name: "a", type: "gauge", help: "A." }, labels: { b: text }, value: number };
    const written = prometheusText([point]);
    const { metrics } = read([written.slice(0, cut), written.slice(cut)]);
    expect(metrics).toEqual([{ name: "a", type: "gauge", labels: { b: text }, value: number }]);
  });
  fc.assert(property, { seed: 1 });
});

function* endless() {
  for (;;) yield `# ${"x".repeat(60_000)}\n`;
}

test.each([
  [(response) => response.end("a 1"), { metrics: [{ name: "a", value: 1 }] }],
  [(response) => response.setHeader("content-encoding", "gzip").end(gzipSync("a 2\n")), { metrics: [{ value: 2 }] }],
  [(response) => response.writeHead(301, { location: "/metrics/" }).end(), { problem: /redirects to \/metrics\// }],
  [(response) => response.write("a 12", () => response.destroy()), { problem: /cut short/ }],
  [(response) => response.end("a 1\n<html>"), { problem: /line 2/, inconclusive: true }],
  [(response) => Readable.from(endless()).pipe(response), { problem: /over the limit of 16 MiB/, inconclusive: true }],
])("scrape %#", async (answer, { problem = /^$/, ...expected }) => {
  const address = await listening(createServer((_, response) => answer(response)));
  const result = await tryOnce({ scrape: `http://${address}/`, timeout: "1m" });
  expect(result).toMatchObject(expected);
  expect(result.problem ?? "").toMatch(problem);
  expect(result.metrics === undefined).toBe(result.problem !== undefined);
});
