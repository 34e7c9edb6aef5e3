// A real collector and agent, scraped by one Prometheus and writing to another.
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { afterAll, beforeAll, expect, test } from "vitest";
import { installPath } from "../../shared/install.ts";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { ownHost, Store } from "./stores.ts";

const view = `${ownHost()}:7411`;
let fleet, scraper, store, token, agent;

const scrape = (query = "") =>
  fetch(`http://${view}/metrics${query}`, { headers: { authorization: `Bearer ${token}` } });

beforeAll(async () => {
  store = await Store.prometheus();
  const remote = { write: store.write, query: store.url, resolution: "1s" };
  fleet = await LoopbackFleet.start({ config: { view: { listen: view }, history: { remote } }, rules: {} });
  ({ token } = await fleet.api("/api-tokens", { body: { name: "prometheus", scopes: ["metrics"] } }));
  const job = { job_name: "wakeherd", honor_labels: true, authorization: { credentials: token } };
  const scrape_configs = [{ ...job, scrape_interval: "1s", static_configs: [{ targets: [view] }] }];
  scraper = await Store.prometheus({ config: { scrape_configs } });

  const pidFile = join(fleet.folder, "store.pid");
  writeFileSync(pidFile, String(scraper.child.pid));
  const config = {
    periods: { cores: "1s", filesystem: "1s" },
    services: { scraper: { pidFile, restart: ["/bin/true"] } },
    checks: {
      scraper: { scrape: `${scraper.url}/metrics`, keep: ["prometheus_http_*", "go_gc_*", "process_*"], every: "1s" },
      disk: { plugin: ["/usr/lib/nagios/plugins/check_dummy", "1", "low|'/a b'=2KB;1;3 wait=5ms reads=7c"] },
    },
  };
  [agent] = await fleet.join(["node"], { config });
});

afterAll(() => Promise.all([fleet?.end(), scraper?.end(), store?.end()]));

test("/metrics needs a token, and /health does not", async () => {
  const statuses = await Promise.all([fetch(`http://${view}/metrics`), scrape(), fetch(`http://${view}/health`)]);
  expect(statuses.map(({ status }) => status)).toEqual([401, 200, 200]);
});

test("promtool objects to nothing but the capitals in node_exporter's own names", async () => {
  const check = async (query) => {
    const input = await (await scrape(query)).text();
    const { status, stdout, stderr } = spawnSync("promtool", ["check", "metrics"], { input, encoding: "utf8" });
    return { status, remarks: `${stdout}${stderr}`.split("\n").filter(Boolean) };
  };
  await until("a histogram is there", async () => (await (await scrape()).text()).includes("_bucket{"));
  await until("a plugin has run", async () => (await (await scrape()).text()).includes("wakeherd_plugin_"));
  const own = /^node_(?:memory|netstat|sockstat)_\w+ metric names should be written in 'snake_case'/;
  expect((await check()).remarks.filter((remark) => !own.test(remark))).toEqual([]);
  expect(await check("?names=snake_case")).toEqual({ status: 0, remarks: [] });
});

test("a plugin's and an exporter's series reach both stores under their names, in base units", async () => {
  const expected = {
    'wakeherd_plugin_bytes{check="disk",label="/a b"}': 2048,
    'wakeherd_plugin_seconds{check="disk",label="wait"}': 0.005,
    'wakeherd_plugin_total{check="disk",label="reads"}': 7,
    'wakeherd_check_state{check="disk"}': 1,
    'count(prometheus_http_request_duration_seconds_bucket{check="scraper",handler="/metrics",le="+Inf"})': 1,
    'count(go_gc_duration_seconds{check="scraper",instance="node",quantile="0.5"})': 1,
  };
  for (const from of [scraper, store]) {
    for (const [query, value] of Object.entries(expected)) {
      await expect.poll(async () => Number((await from.query(query))[0]?.value[1]), { message: query }).toBe(value);
    }
  }
  expect(await (await scrape()).text()).toContain("# TYPE prometheus_http_request_duration_seconds histogram\n");
});

test("every query of the dashboard finds data in the Prometheus that scrapes", async () => {
  const { panels, templating } = JSON.parse(readFileSync(installPath("grafana/wakeherd.json"), "utf8"));
  const { query: choices, allValue } = templating.list.find(({ name }) => name === "node");
  const [, metric, label] = /^label_values\((\w+), (\w+)\)$/.exec(choices);
  await expect.poll(async () => (await scraper.query(metric)).map((each) => each.metric[label])).toEqual(["node"]);

  const queries = panels.flatMap(({ targets = [] }) => targets.map(({ expr }) => expr));
  expect(queries.length).toBeGreaterThan(20);
  for (const query of queries) {
    for (const node of [allValue, "node"]) {
      const filled = query.replaceAll("$node", node).replaceAll("$__rate_interval", "1m");
      const found = async () => (await scraper.query(filled)).some(({ value }) => Number.isFinite(Number(value[1])));
      await until(`${filled} has data`, found);
    }
  }
});

test("remote write gives every series that a scrape does, under the same name and labels", async () => {
  const machine =
    'group without (instance_id) (label_replace({instance="node",check="",__name__=~"node_.*",__name__!="node_uname_info"}, "name", "$1", "__name__", "(.*)"))';
  const seriesIn = async (from) => (await from.query(machine)).map(({ metric }) => JSON.stringify(metric)).sort();
  const scraped = await seriesIn(scraper);
  expect(scraped.length).toBeGreaterThan(30);
  await expect.poll(() => seriesIn(store)).toEqual(expect.arrayContaining(scraped));
});

test("the store has every second across kill -9 of both ends, and answers for what the collector has lost", async () => {
  const uptimes = async () =>
    (await store.query("wakeherd_uptime_seconds[10m]"))[0].values.map(([time]) => Math.round(1000 * time));
  const query = { fact: "uptime.seconds" };
  const local = async () => (await fleet.api("/query", { query }))[0].points.map(([time]) => time);
  await store.kill();
  await until("it is noticed", async () => (await (await scrape()).text()).includes("wakeherd_remote_write_failing 1"));
  await fleet.collector.stop("SIGKILL");
  fleet.collector.start();
  await fleet.ready();
  await store.start();
  const restarted = Date.now();
  await expect.poll(async () => (await uptimes()).at(-1)).toBeGreaterThan(restarted);
  const earlier = (times) => times.filter((time) => time < restarted);
  const [sent, kept] = [await uptimes(), earlier(await local())];
  expect(kept.length).toBeGreaterThan(3);
  // Of two readings in one second only the first is sent, and a replay may be placed a little apart from live frames.
  expect(kept.filter((time) => !sent.some((other) => Math.abs(other - time) < 1500))).toEqual([]);

  await fleet.collector.stop("SIGKILL");
  await agent.stop("SIGKILL");
  rmSync(join(agent.data, "spool"), { recursive: true });
  const database = new DatabaseSync(join(fleet.data, "wakeherd.db"));
  for (const { name } of database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all()) {
    if (name.startsWith("history_")) database.exec(`DROP TABLE ${name}`);
  }
  database.exec("DELETE FROM formats WHERE subject LIKE 'history%'");
  database.close();
  fleet.collector.start();
  await fleet.ready();
  expect(earlier(await local())).toEqual(earlier(sent));
});

test("a node that stops has no value in either Prometheus", async () => {
  const loads = () => Promise.all([scraper, store].map(async (each) => (await each.query("node_load1")).length));
  const since = Date.now();
  agent.start();
  const newest = async (from) => 1000 * (await from.query("timestamp(node_load1)"))[0].value[1];
  await until("both have fresh values", async () => (await newest(store)) > since && (await newest(scraper)) > since);
  await agent.stop();
  await expect.poll(loads).toEqual([0, 0]);
});

test("after a restore, queries have what only the store has, also of a node that joined after the backup", async () => {
  const file = join(fleet.folder, "old.backup");
  await fleet.cli("backup", file);
  const [late] = await fleet.join(["late"], { config: { probes: ["uptime"] } });
  const sent = async () => (await store.query('wakeherd_uptime_seconds{instance="late"}[10m]'))[0].values;
  const [[first]] = await until("the store has readings", sent);
  await late.stop();
  rmSync(join(late.data, "spool"), { recursive: true });
  await fleet.collector.stop();
  await fleet.cli("restore", file, "--force");
  fleet.collector.start();
  late.start();
  const query = { fact: "uptime.seconds", nodes: "late" };
  const earliest = () =>
    fleet.api("/query", { query }).then(
      ([series]) => series?.points[0][0],
      () => undefined,
    );
  await expect.poll(earliest).toBe(Math.round(1000 * first));
});
