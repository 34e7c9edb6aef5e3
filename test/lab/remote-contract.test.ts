// What a query may expect of history, wherever it is kept.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Rig, sampleOf, uptime } from "../remote/rig.ts";
import { scratch } from "../support/core.ts";
import { ownHost, Store } from "./stores.ts";

const HOUR = 3_600_000;
/** All tests share the stores, so they keep within the hour that Prometheus lets a writer lag. */
const start = Math.floor(Date.now() / HOUR) * HOUR - 3 * HOUR;
const MOUNT = '/mnt/a "b"\\é';

const layout = (probe, names, instances = [undefined]) => ({
  probe,
  periodMs: 1000,
  series: instances.flatMap((labels) => names.map((name) => ({ name, labels }))),
});
const cpu = layout("cpu", ["user", "system", "idle"]);
const cores = layout("cores", ["user", "system", "idle"], [{ core: "0" }, { core: "1" }]);
const load = layout("load", ["one", "cores"]);
const network = layout("network", ["receive_bytes"], [{ device: "eth0" }, { device: "eth1" }]);
const filesystem = layout("filesystem", ["size_kb", "free_kb", "available_kb", "stuck"], [{ mount: MOUNT, type: "" }]);
const services = layout("services", ["service_state"], [{ name: "web" }]);
/** To node_exporter these are one series, but each node has its own name for the sensor. */
const sensors = [1, 2].map((node) => layout("sensors", ["temp"], [{ sensor: `coretemp/Core ${node}`, id: "temp1" }]));
const scraped = {
  probe: "metrics",
  periodMs: 1000,
  series: ["counter", "rate"]
    .map((__type) => ({ name: "jobs_total", labels: { instance: "x", __check: "app", __type } }))
    .concat({ name: "node_load1", labels: { __check: "exporter", __type: "gauge" } }),
};

/** Rates are steady and levels change on the minute, so that every tenth reading tells as much as all of them. */
function readings(node, second) {
  const minute = Math.floor(second / 60);
  return [
    sampleOf(cpu, second, (at) => [20 * node * at, 5 * at, (95 - 20 * node) * at]),
    sampleOf(cores, second, (at) => [7 * at, 3 * at, 90 * at, 33 * at, 0, 67 * at]),
    sampleOf(load, second, () => [7 + 100 * minute, 4]),
    // The second card's counter starts again at two minutes.
    sampleOf(network, second, (at) => [9e11 + 1000 * node * at, 500 * (at % 120)]),
    sampleOf(filesystem, second, () => (minute === 2 ? [NaN, NaN, NaN, 1] : [1000, 250, 250, 0])),
    sampleOf(services, second, () => [minute === 1 ? 1 : 0]),
    sampleOf(sensors[node - 1], second, () => [41_500]),
    sampleOf(scraped, second, (at) => [0.5 * at, 0.5, 99]),
  ];
}

const stores = {};
beforeAll(async () => {
  [stores.Prometheus, stores.VictoriaMetrics] = await Promise.all([Store.prometheus(), Store.victoriaMetrics()]);
});
afterAll(() => Promise.all(Object.values(stores).map((store) => store.end())));

describe.each(["SQLite", "Prometheus", "VictoriaMetrics"])("history in %s", (name) => {
  /** Two nodes for twelve minutes, of which the second is away in the fourth and fifth. */
  async function filled() {
    const store = stores[name] ?? stores.Prometheus;
    const rig = new Rig({ write: store.write, query: store.url }, { start, readings });
    rig.live(180);
    rig.live(120, [1]);
    rig.live(420);
    await rig.finish();
    const ask = (fact, more) =>
      rig.query(stores[name] ? "remote" : "local", { fact, step: "1m", until: start + 6 * 60_000 - 1, ...more });
    /** By node and instance, with times in minutes. */
    const points = async (fact, more) =>
      Object.fromEntries(
        (await ask(fact, more)).map(({ node, params, points: all }) => [
          [node, ...Object.values(params)].join(" "),
          all.map(([time, ...values]) => [(time - start) / 60_000, ...values]),
        ]),
      );
    // VictoriaMetrics shows what it has taken a moment later.
    const last = { since: start + 11 * 60_000, until: rig.now() };
    await expect.poll(async () => Object.keys(await points("metric.value", last)).length).toBe(4);
    return { rig, ask, points };
  }
  const each = (value, minutes = [0, 1, 2, 3, 4, 5]) =>
    minutes.map((minute) => [minute, typeof value === "function" ? value(minute) : value]);
  const PRESENT = [0, 1, 2, 5];

  test("gives shares, rates, levels, flags and words, with no point in a gap and no spike at a reset", async () => {
    const { points } = await filled();
    const n1 = { nodes: "n1" };
    const expected = [
      ["cpu.busyPercent", {}, { n1: each(25), n2: each(45, PRESENT) }],
      ["cpu.coreBusyPercent", n1, { "n1 0": each(10), "n1 1": each(33) }],
      ["load.one", n1, { n1: each((minute) => minute + 0.07) }],
      ["load.perCore", n1, { n1: each((minute) => (7 + 100 * minute) / 400) }],
      ["network.receiveBytesPerSecond", n1, { "n1 eth0": each(1000), "n1 eth1": each(500) }],
      ["network.receiveBytesPerSecond", { param: "eth0" }, { "n1 eth0": each(1000), "n2 eth0": each(2000, PRESENT) }],
      ["filesystem.usedPercent", n1, { [`n1 ${MOUNT}`]: each(75, [0, 1, 3, 4, 5]) }],
      ["filesystem.unreadable", n1, { [`n1 ${MOUNT}`]: each((minute) => Number(minute === 2)) }],
      ["service.up", n1, { "n1 web": each((minute) => Number(minute !== 1)) }],
      ["service.state", n1, { "n1 web": each((minute) => (minute === 1 ? "failed" : "running")) }],
      ["metric.perSecond", n1, { "n1 app/jobs_total{instance=x}": each(0.5) }],
      ["metric.value", { ...n1, param: "exporter/node_load1" }, { "n1 exporter/node_load1": each(99) }],
      ["temperature.celsius", {}, { "n1 coretemp/Core 1": each(41.5), "n2 coretemp/Core 2": each(41.5, PRESENT) }],
      ["memory.usedPercent", {}, {}],
      ["cpu.busyPercent", { aggregate: "max" }, { "*": each((minute) => (PRESENT.includes(minute) ? 45 : 25)) }],
      [
        "load.one",
        { ...n1, step: "3m", bands: true },
        {
          n1: [
            [0, 1.07, 0.07, 2.07],
            [3, 4.07, 3.07, 5.07],
          ],
        },
      ],
      [
        "network.receiveBytesPerSecond",
        { ...n1, step: "6m", param: "eth0", until: start + 12 * 60_000 - 1 },
        { "n1 eth0": each(1000, [0, 6]) },
      ],
    ];
    for (const [fact, more, answer] of expected) expect(await points(fact, more), fact).toEqual(answer);
  });

  test("gives single readings at their own times, under the node's present name", async () => {
    const { rig, ask } = await filled();
    const { fleet } = rig.core;
    fleet.update(fleet.get(1), { name: "renamed" });
    const [{ points }] = await ask("load.one", {
      nodes: "renamed",
      step: "1ms",
      since: start + 50_000,
      until: start + 70_000,
    });
    const tenths = points.filter(([time]) => time % 10_000 === 0);
    expect(tenths).toEqual([
      [start + 50_000, 0.07],
      [start + 60_000, 1.07],
      [start + 70_000, 1.07],
    ]);
  });
});

test("a machine that reclaims a name has its predecessor's history, and another fleet in the store has none", async () => {
  const config = { write: stores.Prometheus.write, query: stores.Prometheus.url };
  const [rig, other] = [new Rig(config, { start }), new Rig(config, { start })];
  await rig.stream(20, [1]);
  await rig.stream(20, [2]);
  await rig.finish();
  other.second = 60;
  await other.stream(20, [2]);
  const { fleet } = rig.core;
  fleet.remove(fleet.get(1));
  fleet.update(fleet.get(2), { name: "n1" });
  await rig.send();
  const values = async (of) =>
    (await of.query("remote", { fact: "uptime.seconds" })).flatMap(({ points }) => points.map(([, value]) => value));
  expect([await values(rig), await values(other)]).toEqual([
    [0, 10, 20, 30],
    [60, 70],
  ]);
});

test("a store with its own CA and a password is written to and read, and a wrong setting is named", async () => {
  const folder = scratch();
  const [key_file, cert_file] = ["key", "cert"].map((name) => join(folder, name));
  // The hash is of "secret".
  const basic_auth_users = { me: "$2b$04$abcdefghijklmnopqrstuu2r9OfJnfCsdneAXAGHnS4UpFFP8WIrW" };
  const host = ownHost();
  const request = `req -x509 -newkey ed25519 -nodes -subj /CN=store -addext subjectAltName=IP:${host}`.split(" ");
  execFileSync("openssl", [...request, "-keyout", key_file, "-out", cert_file], { stdio: "ignore" });
  const store = await Store.prometheus({ web: { tls_server_config: { key_file, cert_file }, basic_auth_users }, host });
  onTestFinished(() => store.end());
  const url = `https://${store.address}`;
  process.env.STORE_PASSWORD = "secret";
  const config = {
    write: `${url}/api/v1/write`,
    query: `${url}/api/v1/`,
    ca: cert_file,
    user: "me",
    password: { env: "STORE_PASSWORD" },
  };
  const rig = new Rig(config, { start, nodes: 1 });
  await rig.stream(20);
  expect(await rig.query("remote", { fact: "uptime.seconds" })).toMatchObject([
    {
      points: [
        [start, 0],
        [start + 10_000, 10],
      ],
    },
  ]);

  for (const [change, cause] of [
    [{ ca: undefined }, '"ca"'],
    [{ user: "you" }, "401"],
  ]) {
    const wrong = new Rig({ ...config, ...change }, { start, nodes: 1 });
    wrong.live(20);
    wrong.send().catch(() => {});
    await expect.poll(() => wrong.core.log.lines.join()).toContain(cause);
    expect(await wrong.query("remote", { fact: "uptime.seconds" })).toMatchObject([
      { incomplete: expect.stringContaining(cause) },
    ]);
  }
});

test.each([
  ["Prometheus", () => Store.prometheus()],
  ["VictoriaMetrics", () => Store.victoriaMetrics()],
])(
  "%s loses nothing when it is killed in the middle of the stream, and the collector while it is down",
  async (_, launch) => {
    const store = await launch();
    onTestFinished(() => store.end());
    const NODES = 5;
    const rig = new Rig(
      { write: store.write },
      { start, nodes: NODES, readings: (__, second) => [sampleOf(uptime, second, (at) => [at])] },
    );
    const stored = async () => {
      const series = await store.query("wakeherd_uptime_seconds[4h]", rig.now());
      return series.map(({ values }) => [...new Set(values.map(([, value]) => Number(value)).filter(Number.isFinite))]);
    };
    const whole = () =>
      Array(NODES).fill(Array.from({ length: Math.floor((rig.second - 5) / 10) + 1 }, (__, at) => 10 * at));

    // It is back before the next request, so that only a dropped connection tells.
    await rig.stream(20);
    await store.kill();
    await store.start();
    await rig.stream(10);
    await expect.poll(stored).toEqual(whole());

    rig.live(10);
    const cutOff = rig.send().catch(() => {});
    await store.kill();
    // Longer than Prometheus lets one series fall behind another.
    rig.live(4500);
    await rig.restart({ crash: true });
    await cutOff;
    rig.live(100);
    const catchingUp = rig.send();
    await store.start();
    await catchingUp;
    await rig.stream(10);
    await expect.poll(stored).toEqual(whole());
    expect(rig.metric("samples_total", "refused")).toBe(0);
  },
);

test.each([
  ["refuses it, which is counted", {}, 0, 3],
  ["takes it if it is set up as documented", { storage: { tsdb: { out_of_order_time_window: "14d" } } }, 3, 0],
])("a Prometheus that another writer has taken hours past the backlog %s", async (_, config, stored, refused) => {
  const store = await Store.prometheus({ config });
  onTestFinished(() => store.end());
  const [ahead, behind] = [start + 2 * HOUR, start].map(
    (at) => new Rig({ write: store.write }, { start: at, nodes: 1 }),
  );
  await ahead.stream(10);
  await behind.stream(30);
  const [found] = await store.query("wakeherd_uptime_seconds[1m]", behind.now());
  expect([found?.values.length ?? 0, behind.metric("samples_total", "refused")]).toEqual([stored, refused]);
});
