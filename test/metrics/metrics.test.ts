import { EventEmitter } from "node:events";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { Journal } from "../../collector/actions/journal.ts";
import { metricsRoutes } from "../../collector/metrics/routes.ts";
import { startMetrics } from "../../collector/metrics/start.ts";
import { Vitals } from "../../collector/metrics/vitals.ts";
import { OverloadAlarm } from "../../collector/tree/overload-alarm.ts";
import { fleetNode, openCore, scratch } from "../support/core.ts";
import { served } from "../support/routes.ts";

function sample(probe, ...series) {
  const layout = { probe, periodMs: 60_000, series: series.map(([name, , labels]) => ({ name, labels })) };
  return { layout, values: Float64Array.from(series, ([, value]) => value), deltas: new Float64Array(), elapsedMs: 0 };
}

function setUp() {
  const core = openCore();
  const [intake, actions] = [{ backlog: 0 }, Object.assign(new EventEmitter(), { holds: () => ({}) })];
  const journal = new Journal(core.database);
  const metrics = startMetrics(core, { dataDir: scratch(), intake, actions });
  onTestFinished(() => metrics.close());
  const app = served(metrics.routes);
  const add = (id, changes, samples = [sample("load", ["one", 100 * id])], ageMs = 0) => {
    core.fleet.add(fleetNode(id, changes));
    core.fleet.receive(core.fleet.get(id), samples, 0, performance.now() - ageMs);
  };
  const text = async (query = "") => (await app.request(`/metrics?${query}`)).text();
  const lines = async (start, query) => (await text(query)).split("\n").filter((line) => line.startsWith(start));
  return { ...core, intake, actions, journal, app, add, text, lines };
}

test("each family stands in one place, in node_exporter's units, and a missing reading has no line", async () => {
  const { add, text } = setUp();
  const memory = (free) => sample("memory", ["MemTotal_kb", 4], ["MemFree_kb", free], ["Dirty_kb", NaN]);
  add(1, { name: "web" }, [memory(1)]);
  add(2, { name: "web~2" }, [memory(NaN)]);
  expect((await text("parts=readings")).replaceAll(/^# HELP.*\n/gm, "")).toBe(
    `# TYPE node_memory_MemTotal_bytes gauge
node_memory_MemTotal_bytes{instance="web"} 4096
node_memory_MemTotal_bytes{instance="web~2"} 4096
# TYPE node_memory_MemFree_bytes gauge
node_memory_MemFree_bytes{instance="web"} 1024
`,
  );
});

test("a node that is off, down or late gives no readings, and only a failure counts as not up", async () => {
  const { add, lines } = setUp();
  for (const [at, state] of ["up", "off", "down", "unknown"].entries()) add(at + 1, { state });
  add(5, {}, undefined, 200_000);
  expect(await lines("node_load1")).toEqual(['node_load1{instance="n1"} 1']);
  expect(await lines("wakeherd_node_up")).toEqual(
    ['n1"} 1', 'n3"} 0', 'n5"} 1'].map((end) => `wakeherd_node_up{instance="${end}`),
  );
  expect(await lines("wakeherd_node_state")).toContain('wakeherd_node_state{instance="n2",state="off"} 1');
});

test("nodes are selected by range, domain and label, and the collector's figures are then left out", async () => {
  const { add, lines, app } = setUp();
  add(1, { labels: { rack: "a" } });
  add(2, { labels: { rack: "a" }, domain: "far" });
  add(3, {});
  const chosen = async (query) => (await lines("node_load1", query)).map((line) => Number(line.split(" ")[1]));
  const queries = ["nodes=n[2-9]", "domain=lab", "labels=rack%3Da", "labels=rack%3Da&domain=far", "parts=collector"];
  expect(await Promise.all(queries.map(chosen))).toEqual([[2, 3], [1, 3], [1, 2], [2], []]);
  expect(await lines("wakeherd_storage_bytes", "domain=lab")).toEqual([]);
  for (const wrong of ["node=n1", "parts=all", "labels=rack", "nodes=n[2"]) {
    expect((await app.request(`/metrics?${wrong}`)).status, wrong).toBe(400);
  }
});

test("text from agents and operators stays text, and never makes a series twice or another node's", async () => {
  const { add, lines } = setUp();
  const odd = ["size_kb", 1, { mount: '/a"\\\n} 1', instance: "n2" }];
  add(1, { labels: { "a.b": "1", "a-b": "2", größe: "x" } }, [sample("filesystem", odd, odd)]);
  expect(await lines("node_filesystem")).toEqual([
    String.raw`node_filesystem_size_bytes{exported_instance="n2",mountpoint="/a\"\\\n} 1",instance="n1"} 1024`,
  ]);
  expect(await lines("wakeherd_node_info")).toEqual([
    'wakeherd_node_info{domain="lab",exported_label_a_b="2",instance="n1",label_a_b="1",label_gr__e="x",role="member"} 1',
  ]);
});

test("services and checks appear by name, and a scraped family shares the agent's", async () => {
  const { add, lines } = setUp();
  add(1, {}, [
    sample("load", ["one", 100]),
    sample("services", ["service_state", 1, { name: "web" }], ["service_state", 6, { name: "db" }]),
    sample("checks", ["check_up", 0, { name: "shop" }]),
    sample("metrics", ["node_load1", 2, { __check: "old", __type: "untyped" }]),
  ]);
  expect([...(await lines("wakeherd_service")), ...(await lines("wakeherd_check"))]).toEqual([
    'wakeherd_service_up{name="web",instance="n1"} 0',
    'wakeherd_service_state{name="web",state="failed",instance="n1"} 1',
    'wakeherd_service_state{name="db",state="stopped",instance="n1"} 1',
    'wakeherd_check_up{check="shop",instance="n1"} 0',
  ]);
  expect([await lines("# TYPE node_load1"), (await lines("node_load1")).length]).toEqual([
    ["# TYPE node_load1 gauge"],
    2,
  ]);
});

test("a large answer comes in pieces, and the same whether compressed or not", async () => {
  const { add, app } = setUp();
  for (let id = 1; id <= 3000; id++) add(id, {});
  const pieces = [];
  for await (const piece of (await app.request("/metrics?parts=nodes,readings")).body) pieces.push(piece);
  const packed = await app.request("/metrics?parts=nodes,readings", { headers: { "accept-encoding": "gzip" } });
  const text = Buffer.concat(pieces).toString();
  expect(pieces.length).toBeGreaterThan(1);
  expect(text.match(/^node_load1/gm)).toHaveLength(3000);
  expect(gunzipSync(await packed.arrayBuffer()).toString()).toBe(text);
});

test("the collector counts its samples, alerts and actions", async () => {
  const { add, alerts, actions, journal, database, text } = setUp();
  add(1, {}, [sample("load", ["one", 1], ["five", 1])]);
  alerts.raise({ key: "a", rule: "a", level: "alarm", message: "" });
  const entry = { id: "1", time: "2027-01-01T00:00:00Z", node: "n1", rule: null };
  for (const outcome of ["pending", "failed"]) actions.emit("change", { ...entry, outcome });
  journal.keep({ saves: new Map(), entries: [{ ...entry, id: "2", outcome: "proposed" }] });
  database.flush();
  expect((await text("parts=collector")).split("\n")).toEqual(
    expect.arrayContaining([
      "wakeherd_ingest_frames_total 1",
      "wakeherd_ingest_samples_total 2",
      'wakeherd_nodes{state="up"} 1',
      'wakeherd_alerts{level="alarm",state="firing"} 1',
      'wakeherd_actions_total{outcome="failed"} 1',
      "wakeherd_actions_open 1",
    ]),
  );
});

test("health fails while the database cannot be written, ingest is behind, or for a minute after a stall", async () => {
  const [core, intake] = [openCore(), { backlog: 0 }];
  const vitals = new Vitals(core, intake);
  vitals.close();
  const routes = metricsRoutes(core.fleet, vitals, () => []);
  const app = served(routes);
  const health = async () => {
    const response = await app.request("/health");
    return [response.status, ...(await response.json()).checks.filter(({ fault }) => fault).map(({ name }) => name)];
  };
  expect(await health()).toEqual([200]);

  core.database.run("PRAGMA query_only = ON");
  core.events.record({ kind: "test", message: "" });
  core.database.flush();
  intake.backlog = 20_000;
  const later = performance.now() + 6000;
  vitals.tick(later);
  expect(await health()).toEqual([503, "storage", "ingest", "eventLoop"]);
  const toStranger = await routes[1].handle({ may: () => false }).json();
  expect(toStranger.checks.map(({ fault }) => fault)).toEqual(["failing", "failing", "failing"]);

  core.database.run("PRAGMA query_only = OFF");
  core.database.flush();
  intake.backlog = 0;
  for (let tick = 1; tick <= 600; tick++) vitals.tick(later + 100 * tick);
  expect(await health()).toEqual([200]);

  // Its inbox keeps the event loop quick and the backlog short, however far behind the collector is.
  const alarm = new OverloadAlarm(core.alerts);
  for (const now of [0, 61_000]) alarm.note(true, now);
  expect(await health()).toEqual([503, "ingest"]);
});
