import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CheckSet } from "../../agent/checks/check-set.ts";
import { MetricTable } from "../../agent/checks/metric-table.ts";
import { MetricsProbe } from "../../agent/checks/metrics-probe.ts";
import { canonicalSeries, metricFacts } from "../../shared/facts/metrics.ts";
import { exposedSeries } from "../../shared/prometheus/check-metrics.ts";
import { layoutFromText, layoutText } from "../../shared/wire/layouts.ts";
import { parseConfig, scratchFolder } from "../services/node.ts";
import { wakeherd } from "../support/daemons.ts";

const metric = (name, value, more) => ({ name, value, labels: {}, type: "counter", ...more });

function tableOf(name, metrics) {
  const table = new MetricTable(name);
  table.update(metrics, 0);
  return { name, metrics: table, config: { everyMs: 1000 } };
}

test("a rate spans the source's own readings, and never a reset", () => {
  const table = new MetricTable("app");
  const after = (value, now, at) => (table.update([metric("jobs", value, { at })], now), [...table.values]);
  expect(after(100, 0)).toEqual([100, NaN]);
  expect(after(130, 10_000)).toEqual([130, 3]);
  expect(after(5, 20_000)).toEqual([5, NaN]);
  expect(after(65, 99_000, 80_000)).toEqual([65, 1]);
  // A file that has not been written again keeps its rate.
  expect(after(65, 200_000, 80_000)).toEqual([65, 1]);
});

test("series outlast a failed attempt and a change of order", () => {
  const table = new MetricTable("app");
  const [a, b] = [metric("a", 1, { type: "gauge" }), metric("b", 2, { type: "gauge" })];
  table.update([a, b], 0);
  const { series } = table;
  table.update(undefined, 1);
  expect([...table.values]).toEqual([NaN, NaN]);
  table.update([b, a], 2);
  expect([table.series === series, ...table.values]).toEqual([true, 1, 2]);
});

test.each([
  [6000, 1],
  [2000, 600],
])("%i series with labels of %i characters do not crowd out a small check", (count, length) => {
  const many = Array.from({ length: count }, (_, at) => metric("a", at, { labels: { n: `${at}`.padEnd(length) } }));
  const probe = new MetricsProbe([tableOf("large", many), tableOf("small", [metric("b", 7)])], 1000);
  const { layout, values, failure } = probe.read();
  expect(failure).toContain("series of large are left out");
  expect([layout.series.at(-2).name, values.at(-2)]).toEqual(["b", 7]);
  expect(layoutFromText(layoutText(layout)).series.length).toBeLessThanOrEqual(8000);
  expect(layoutText(layout).length).toBeLessThan(700 * 1024);
});

test("facts and /metrics name each series", () => {
  const labels = { check: "x", path: 'a,"b"', zone: "c d" };
  const read = [metric("wait_sum", 1, { type: "histogram", labels }), metric("/", 2, { type: "gauge", unit: "bytes" })];
  const { layout } = new MetricsProbe([tableOf("app", read)], 1000).read();
  const name = 'app/wait_sum{check=x,path="a,\\"b\\"",zone=c d}';
  expect(metricFacts.map((fact) => fact.bind(layout).map(({ params }) => params.series))).toEqual([
    [name, "app//"],
    [name],
  ]);
  expect(canonicalSeries('app/wait_sum{ zone="c d", path="a,\\"b\\"",check = x,}')).toBe(name);
  expect(layout.series.map((series) => exposedSeries("metrics", series))).toMatchObject([
    { name: "wait_sum", family: "wait", type: "histogram", labels: { check: "app", exported_check: "x", zone: "c d" } },
    undefined,
    { name: "wakeherd_plugin_bytes", type: "gauge", labels: { check: "app", label: "/" } },
  ]);
  expect(exposedSeries("metrics", { name: "a 1\nb", labels: { __type: "gauge" } })).toBeUndefined();
});

test("a change of checks leaves the others running, and only plain checks may be about any service", () => {
  const set = new CheckSet();
  onTestFinished(() => set.close());
  const folder = scratchFolder();
  const configure = (checks) => set.set(parseConfig({ checks }, folder).checks, 1000);
  configure({ a: { textfile: "." }, b: { textfile: "." } });
  const [a, b] = set.checks;
  configure({ a: { textfile: "." }, b: { textfile: ".", every: "1h" } });
  expect([set.checks[0] === a, set.checks[1] === b, set.concerning("app")]).toEqual([true, false, []]);
  configure({});
  expect(set.probes).toEqual([]);
});

test("a rule on a metric gives an alert for each of its series alone", async () => {
  const folder = scratchFolder();
  const replay = async (params) => {
    const conditions = { all: [{ fact: "metric.value", params, operator: "greaterThan", value: 5 }] };
    writeFileSync(join(folder, "rule.json"), JSON.stringify({ name: "deep", conditions, event: { type: "notify" } }));
    const header = "time,metric.value[app/depth{q=a}],metric.value[app/depth{q=b}],metric.value[app/depth_max]";
    writeFileSync(join(folder, "past.csv"), `${header}\n2026-01-01T00:00:00Z,9,1,9\n2026-01-01T00:00:01Z,9,9,9\n`);
    const { stdout, stderr } = await wakeherd(["rules", "replay", "rule.json", "past.csv", "--json"], { cwd: folder });
    return stdout ? JSON.parse(stdout).map(({ time }) => new Date(time).getUTCSeconds()) : stderr;
  };
  expect(await replay({ metric: "depth" })).toEqual([0, 1]);
  expect(await replay({ series: 'app/depth{q="b"}' })).toEqual([1]);
  expect(await replay({ series: "depth" })).toContain("write check/metric{label=value}");
});

test("`wakeherd probe` tries a config's checks once", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "a.prom"), "# TYPE jobs_total counter\njobs_total 3\n");
  writeFileSync(join(folder, "b.prom"), '# TYPE wait histogram\nwait_bucket{le="+Inf"} 2\nwait_sum 5\nwait_count 2\n');
  const checks = { files: { textfile: "." }, queue: { plugin: ["sh", "-c", "echo 'full|age=2ms'; echo why; exit 2"] } };
  writeFileSync(join(folder, "agent.jsonc"), JSON.stringify({ probes: ["checks"], checks }));
  const probe = async (...more) => (await wakeherd(["probe", "--config", join(folder, "agent.jsonc"), ...more])).stdout;
  const { facts, texts } = JSON.parse(await probe("--json"));
  const rows = facts.map(({ fact, params, value }) => [fact, ...Object.values(params), value].join(" "));
  const expected = ["check.up queue false", "metric.value queue/age 0.002", "metric.value files/jobs_total 3"];
  expect([rows, texts]).toEqual([expect.arrayContaining(expected), { queue: "full\nwhy" }]);
  const text = await probe("--format", "prometheus");
  expect(text).toContain('# TYPE jobs_total counter\njobs_total{check="files"} 3\n');
  expect(text).toContain('# TYPE wait histogram\nwait_bucket{check="files",le="+Inf"} 2\nwait_sum{check="files"} 5\n');
});
