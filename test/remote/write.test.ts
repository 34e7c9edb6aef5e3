import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { remoteConfig } from "../../collector/remote/config.ts";
import { scratch } from "../support/core.ts";
import { Rig, sampleOf, uptime } from "./rig.ts";
import { strictStore } from "./strict-store.ts";

/** The uptimes that a node's seconds from `from` to before `until` give at the default resolution. */
const tens = (from, until) => Array.from({ length: Math.ceil((until - from) / 10) }, (_, at) => from + 10 * at);

async function setUp({ config, inOrder, ...options } = {}) {
  const store = await strictStore({ inOrder });
  const rig = new Rig({ write: store.write, ...config }, options);
  const got = (instance) => store.values({ __name__: "wakeherd_uptime_seconds", instance });
  /** The next requests that have samples get these answers. */
  const answer = (...answers) => (store.answer = ({ empty }) => (empty ? undefined : answers.shift()));
  return { store, rig, got, answer };
}

test("a sample goes every 10 s, within 10 s, with the specification's headers and the operator's", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "password"), "pä ss\n");
  const config = { user: "me", password: { file: "password" }, headers: { "X-Scope-OrgID": "lab" } };
  const { store, rig, got } = await setUp({ config, folder });
  await rig.stream(40);
  expect([got("n1"), got("n2")]).toEqual([tens(0, 40), tens(0, 40)]);
  expect(store.requests.at(-1).headers).toMatchObject({
    "content-encoding": "snappy",
    "content-type": "application/x-protobuf",
    "user-agent": expect.stringMatching(/^wakeherd\/\d/),
    "x-prometheus-remote-write-version": "0.1.0",
    "x-scope-orgid": "lab",
    authorization: `Basic ${Buffer.from("me:pä ss").toString("base64")}`,
  });
  expect([rig.metric("samples_total", "stored"), rig.metric("backlog_seconds")]).toEqual([8, 5]);
});

test("the resolution and a bearer token can be set", async () => {
  process.env.STORE_TOKEN = "abc";
  const { store, rig, got } = await setUp({ config: { resolution: "2s", token: { env: "STORE_TOKEN" } } });
  await rig.stream(10);
  expect(got("n1")).toEqual([0, 2, 4, 6]);
  expect(store.requests.at(-1).headers.authorization).toBe("Bearer abc");
});

test("5xx and 429 are tried again with the same request, after longer and longer waits or the one asked for", async () => {
  const { store, rig, got, answer } = await setUp();
  answer([503], [500], [429, { "retry-after": "2" }]);
  await rig.stream(10);
  const tries = store.requests.filter(({ empty }) => !empty).slice(0, 4);
  expect(new Set(tries.map(({ body }) => body.toString("hex"))).size).toBe(1);
  for (const [at, leastMs] of [180, 360, 1990].entries())
    expect(tries[at + 1].at - tries[at].at).toBeGreaterThan(leastMs);
  expect([got("n1"), rig.metric("retries_total"), rig.metric("failing")]).toEqual([[0], 3, 0]);
});

test("a 400 is final, and is counted and reported until refusals have stopped", async () => {
  const { rig, got, answer } = await setUp();
  await rig.stream(10);
  answer([400]);
  await rig.stream(20);
  expect([got("n1"), rig.metric("samples_total", "refused")]).toEqual([[0, 20], 2]);
  expect([...rig.core.alerts.all()]).toMatchObject([
    { rule: "wakeherd.remote-refusals", message: expect.stringContaining("400 Bad Request: no") },
  ]);
  await rig.stream(610);
  expect([...rig.core.alerts.all()]).toEqual([]);
});

test("a login that stops working costs one request, and the rest waits until it works again", async () => {
  const { store, rig, got } = await setUp();
  await rig.stream(10);
  const statuses = [[401], [401], [403]];
  store.answer = () => statuses.shift();
  await rig.stream(30);
  expect([got("n1"), rig.metric("samples_total", "refused")]).toEqual([[0, 20, 30], 2]);
});

test("after hours of outage and a restart in it, all nodes catch up side by side and lose nothing", async () => {
  const { store, rig, got } = await setUp();
  await rig.stream(20);
  store.answer = () => [503];
  rig.live(10);
  const stuck = rig.send().catch(() => "stopped");
  await expect.poll(() => rig.metric("failing")).toBe(1);
  rig.live(3970);
  expect(rig.metric("backlog_seconds")).toBeGreaterThan(3970);
  await expect.poll(() => [...rig.core.alerts.all()]).toMatchObject([{ rule: "wakeherd.remote-store" }]);
  await rig.restart({ crash: true });
  expect(await stuck).toBe("stopped");
  rig.live(4000, [1]);
  // The second node's replay takes a while, in which the first must not get an hour ahead.
  rig.replaying.add(2);
  store.answer = () => {};
  await rig.stream(10);
  rig.store(2, 4000, 8000);
  rig.replaying.clear();
  await rig.finish();
  expect([got("n1"), got("n2")]).toEqual([tens(0, 8010), tens(0, 8010)]);
  expect([...rig.core.alerts.all()]).toEqual([]);
  expect(rig.metric("samples_total", "refused")).toBe(0);
});

test("what a store took just before it broke is sent again, as it may have had it only in memory", async () => {
  const { store, rig, got, answer } = await setUp({ inOrder: false });
  await rig.stream(60);
  for (const samples of store.series.values()) samples.pop();
  answer([502]);
  await rig.stream(20);
  expect([...new Set(got("n1"))].sort((a, b) => a - b)).toEqual(tens(0, 80));
  expect(got("n1").filter((value) => value < 20)).toEqual([0, 10]);
});

test("a node that was cut off is held back until it has replayed, so that its series stay in order", async () => {
  const { rig, got } = await setUp();
  await rig.stream(20);
  await rig.stream(60, [1]);
  rig.replaying.add(2);
  await rig.stream(20);
  expect([got("n1"), got("n2")]).toEqual([tens(0, 100), tens(0, 20)]);
  rig.store(2, 20, 80);
  rig.replaying.clear();
  await rig.stream(10);
  expect(got("n2")).toEqual(tens(0, 110));
});

test.each([
  ["takes", false, [0, 10, "stale", 80, 90, 100, ...tens(20, 80)], 0],
  ["refuses", true, [0, 10, "stale", 80, 90, 100], 6],
])("readings that come later still go by themselves, to a store that %s them", async (_, inOrder, values, refused) => {
  const { rig, got } = await setUp({ inOrder });
  await rig.stream(20);
  await rig.stream(60, [1]);
  await rig.stream(30);
  rig.store(2, 20, 80);
  await rig.send();
  expect([got("n1"), got("n2"), rig.metric("samples_total", "refused")]).toEqual([tens(0, 110), values, refused]);
});

test("a replay that is too old for the store costs no other node anything", async () => {
  const { rig, got } = await setUp();
  await rig.stream(20);
  rig.live(5000, [1]);
  await rig.finish();
  rig.store(2, 20, 100);
  await rig.stream(30);
  expect([got("n1"), got("n2")]).toEqual([
    [...tens(0, 5020), "stale", ...tens(5060, 5090)],
    [0, 10, ...tens(5060, 5090)],
  ]);
  // Eight readings, and the marker after them.
  expect(rig.metric("samples_total", "refused")).toBe(9);
});

test("a series is marked stale when its reading, device, probe, name or node goes", async () => {
  const cards = (...devices) => ({
    probe: "network",
    periodMs: 1000,
    series: devices.map((device) => ({ name: "receive_bytes", labels: { device } })),
  });
  const [three, two] = [cards("lo", "eth0", "eth1"), cards("eth0", "lo")];
  const readings = (_, second) => [
    sampleOf(uptime, second, (at) => [at]),
    ...(second < 20 ? [sampleOf(three, second, (at) => [at, at < 10 ? at : NaN, at])] : []),
    ...(second >= 20 && second < 40 ? [sampleOf(two, second, (at) => [NaN, at])] : []),
  ];
  const { store, rig, got } = await setUp({ nodes: 4, readings });
  const { fleet } = rig.core;
  await rig.stream(60);
  expect(["eth0", "eth1", "lo"].map((device) => store.values({ instance: "n1", device }))).toEqual([
    [0, "stale"],
    [0, 10, "stale"],
    [0, 10, 20, 30, "stale"],
  ]);
  fleet.setState(fleet.get(1), "off", "");
  fleet.setState(fleet.get(4), "stopping", "");
  fleet.remove(fleet.get(2));
  fleet.update(fleet.get(3), { name: "renamed" });
  await rig.stream(10, [3]);
  for (const name of ["n1", "n2", "n3", "n4"]) expect(got(name)).toEqual([...tens(0, 60), "stale"]);
  expect(got("renamed")).toEqual([60]);
});

test("odd names and labels from an agent make no request invalid", async () => {
  const labels = {
    "": "a",
    "9": "b",
    "a.b": "c",
    a_b: "d",
    instance: "e",
    job: "f",
    __name__: "g",
    Z: "\ud800",
    no: "",
  };
  const odd = {
    probe: "my probe",
    periodMs: 1000,
    series: [
      { name: "x\n", labels },
      { name: "x\n", labels },
    ],
  };
  const { store, rig } = await setUp({ readings: (_, second) => [sampleOf(odd, second, () => [1, 2])] });
  await rig.stream(10);
  expect(store.values({ instance: "n1", job: "wakeherd", exported_instance: "e", exported_a_b: "d" })).toEqual([1]);
});

test("a clock that is set back a day does not stop the stream for a day", async () => {
  const { rig, got } = await setUp({ inOrder: false });
  await rig.stream(20);
  rig.start -= 86_400_000;
  await rig.stream(30);
  expect(got("n1").at(-1)).toBe(40);
});

test("through any mix of lost answers, breaks and restarts, every sample arrives once and in order", async () => {
  const step = fc.tuple(
    fc.constantFrom("run", "unsent", "break", "hang up", "restart", "crash"),
    fc.integer({ min: 1, max: 40 }),
  );
  const story = async (steps) => {
    const { rig, got, answer } = await setUp({ nodes: 3 });
    for (const [what, seconds] of steps) {
      const from = rig.second;
      if (what === "restart" || what === "crash") await rig.restart({ crash: what === "crash" });
      if (what === "hang up") answer("hang up");
      if (what === "unsent") rig.live(seconds);
      else await rig.stream(seconds, what === "break" ? [1, 3] : undefined);
      if (what === "break") rig.store(2, from, rig.second);
    }
    const all = tens(0, rig.second);
    await rig.finish();
    expect([got("n1"), got("n2"), got("n3"), rig.metric("samples_total", "refused")]).toEqual([all, all, all, 0]);
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 8 }), story), { seed: 6, numRuns: 10 });
});

test.each([
  [{ write: "store:8428" }, "must be a URL"],
  [{ write: "http://me:secret@store" }, "counts as a secret"],
  [{ resolution: "100ms" }, "from 1s to 4m"],
  [{ user: "me" }, "go together"],
  [{ headers: { "Content-Encoding": "gzip" } }, "sets this header itself"],
  [{ headers: { Tenant: "a\r\nb" } }, "one line of ASCII"],
  [{ ca: "package.json" }, "in PEM form"],
])("the config %j is refused", (config, cause) => {
  const { error } = remoteConfig(".").safeParse({ write: "http://store", ...config });
  expect(error.issues[0].message).toContain(cause);
});
