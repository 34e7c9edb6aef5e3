import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { retryDelay } from "../../collector/notify/retry.ts";
import { startNotify } from "../../collector/notify/start.ts";
import { Outbox, prepareStore } from "../../collector/notify/store.ts";
import { fleetNode, openCore, scratch } from "../support/core.ts";
import { served } from "../support/routes.ts";
import { alarm, lostSight, nodeDown } from "./alerts.ts";
import { httpServer, readConfig, SECRET } from "./servers.ts";

const VIEW = "http://view.test/";
const cpu = alarm("cpu", 1);
const disk = alarm("disk", 2);

/** The notifier on a real core, with a webhook for each of `servers`. */
function start(servers, { path, settings, nodes = 2, silenced = () => false, viewUrl = VIEW, ...more } = {}) {
  const core = openCore(path);
  for (let id = 1; id <= nodes; id++) core.fleet.add(fleetNode(id));
  const named = Object.entries(servers);
  const receivers = Object.fromEntries(
    named.map(([name]) => [name, { type: "webhook", url: { file: name }, ...settings }]),
  );
  const files = Object.fromEntries(named.map(([name, server]) => [name, `${server.url}/${SECRET}`]));
  const config = readConfig({ receivers, groupWait: "20ms", retry: { first: "5ms", longest: "20ms" }, ...more }, files);
  const notify = startNotify(core, { config, silenced, viewUrl });
  const app = served(notify.routes, "ada");
  let stopped;
  const stop = () => (stopped ??= notify.close().then(() => core.database.close()));
  onTestFinished(stop);
  const api = async (route, body) =>
    (await app.request(route, body && { method: "POST", body: JSON.stringify(body) })).json();
  return { ...core, api, stop };
}

function heard(server) {
  return server.taken.flatMap(({ body }) => JSON.parse(body).alerts.map(({ status, key }) => `${status} ${key}`));
}

test("a notice and its recovery outlast an outage and a restart, and arrive once and in order", async () => {
  const path = join(scratch(), "db");
  const ops = Object.assign(await httpServer(), { status: 503 });
  const first = start({ ops }, { path });
  first.alerts.put(cpu);
  await expect.poll(() => ops.tries.length).toBeGreaterThan(1);
  first.alerts.end(cpu.key, "resolved");
  await expect
    .poll(() => first.api("/notify/outbox"))
    .toMatchObject([
      { receiver: "ops", title: "[alarm] cpu on n1", error: "it answered 503 Service Unavailable" },
      { title: "[recovered] cpu on n1", error: null },
    ]);
  await first.stop();

  ops.status = 200;
  const second = start({ ops }, { path });
  await expect.poll(() => second.api("/notify/outbox")).toEqual([]);
  expect(heard(ops)).toEqual(["firing cpu 1", "resolved cpu 1"]);
  expect(ops.taken[0].headers["idempotency-key"]).toBe(ops.tries[0].headers["idempotency-key"]);
});

test("an alert that is unknown across a restart pages once, and one that vanished meanwhile is withdrawn", async () => {
  const path = join(scratch(), "db");
  const ops = await httpServer();
  const first = start({ ops }, { path });
  first.alerts.put(cpu);
  first.alerts.put(disk);
  await expect.poll(() => heard(ops)).toHaveLength(2);
  await first.stop();
  const between = openCore(path);
  between.alerts.put({ ...cpu, state: "unknown" });
  between.alerts.end(disk.key, "withdrawn");
  between.database.close();

  const second = start({ ops }, { path });
  await expect.poll(() => heard(ops)).toHaveLength(3);
  second.alerts.put(cpu);
  second.alerts.put(alarm("last", 1));
  await expect.poll(() => heard(ops)).toContain("firing last 1");
  expect(heard(ops)).toEqual(["firing cpu 1", "firing disk 2", "withdrawn disk 2", "firing last 1"]);
});

test("the failure of 10,000 nodes and their domain is one request", async () => {
  const ops = await httpServer();
  const { alerts } = start({ ops }, { nodes: 10_000 });
  for (let id = 1; id <= 10_000; id++) alerts.put(nodeDown(id));
  alerts.put(lostSight("lab"));
  await expect.poll(() => heard(ops)).toEqual(["firing lost lab"]);
  expect(JSON.parse(ops.taken[0].body).alerts[0].covers).toBe(10_000);
});

test("a receiver that hangs delays no other", async () => {
  const [stuck, ops] = [Object.assign(await httpServer(), { status: 0 }), await httpServer()];
  const { alerts } = start({ stuck, ops }, { timeout: "1h" });
  alerts.put(cpu);
  await expect.poll(() => stuck.tries).toHaveLength(1);
  alerts.put(disk);
  await expect.poll(() => heard(ops)).toEqual(["firing cpu 1", "firing disk 2"]);
  await stuck.stop();
});

test("a failing receiver is reported to the others until it works, and its secret shows nowhere", async () => {
  const folder = scratch();
  const [broken, ops] = [Object.assign(await httpServer(), { status: 500 }), await httpServer()];
  const { alerts, api, log, stop } = start({ broken, ops }, { path: join(folder, "db") });
  alerts.put(cpu);
  await expect.poll(() => heard(ops)).toEqual(["firing cpu 1", "firing wakeherd.receiver-failing broken"]);
  const shown = [
    await api("/notify/outbox"),
    await api("/notify/receivers"),
    await api("/notify/test", { receiver: "broken" }),
  ];
  expect(shown[2]).toEqual([
    { receiver: "broken", type: "webhook", ok: false, error: "it answered 500 Internal Server Error" },
  ]);
  broken.status = 200;
  await expect.poll(() => heard(ops)).toContain("resolved wakeherd.receiver-failing broken");
  expect(heard(broken)).toEqual(["firing cpu 1"]);
  await stop();
  const stored = readdirSync(folder).map((file) => readFileSync(join(folder, file), "latin1"));
  expect(JSON.stringify([shown, log.lines, stored, ops.taken.map(({ body }) => body)])).not.toContain(SECRET);
});

test("refusals are reported and not repeated; a test clears the alert; a restart sends what still fires", async () => {
  const path = join(scratch(), "db");
  const [a, b] = [
    Object.assign(await httpServer(), { status: 404 }),
    Object.assign(await httpServer(), { status: 403 }),
  ];
  const first = start({ a, b }, { path });
  first.alerts.put(cpu);
  // The second receiver may get the first one's failure in the same notice as the alert, or in a later one.
  const offered = () => [a, b].map(({ tries }) => heard({ taken: tries }).sort());
  const eachOnce = ["b", "a"].map((other) => ["firing cpu 1", `firing wakeherd.receiver-failing ${other}`]);
  await expect.poll(offered).toEqual(eachOnce);
  await expect.poll(() => first.api("/notify/outbox")).toEqual([]);
  expect(first.log.lines).toContainEqual(expect.stringMatching(/^gave up sending .* to a: it answered 404 Not Found$/));
  expect(offered()).toEqual(eachOnce);
  a.status = 200;
  expect(await first.api("/notify/test", {})).toMatchObject([{ ok: true }, { ok: false }]);
  expect([...first.alerts.all()].map(({ key }) => key)).toEqual([cpu.key, "wakeherd.receiver-failing b"]);
  await first.stop();

  const second = start({ a }, { path });
  await expect.poll(() => heard(a).slice(1)).toEqual(["firing cpu 1"]);
  expect([...second.alerts.all()]).toEqual([cpu]);
  expect(await second.api("/notify/test", { receiver: "b" })).toEqual({
    error: expect.stringContaining('no receiver is named "b"'),
  });
});

test("a notice that fails for too long is given up, so that the next can go", async () => {
  const ops = Object.assign(await httpServer(), { status: 500 });
  const { alerts, log } = start({ ops }, { retry: { first: "5ms", giveUpAfter: "30ms" } });
  alerts.put(cpu);
  await expect.poll(() => log.lines.join()).toContain('gave up sending "[alarm] cpu on n1"');
  ops.status = 200;
  alerts.put(disk);
  await expect.poll(() => heard(ops)).toEqual(["firing disk 2"]);
});

test("waits double up to a limit, and Retry-After lengthens them", async () => {
  const retry = { first: 1000, longest: 120_000 };
  expect([1, 2, 3, 8, 5000].map((failures) => retryDelay(retry, failures, 0))).toEqual([
    1000, 2000, 4000, 120_000, 120_000,
  ]);
  expect(retryDelay(retry, 1, 1e12)).toBe(3_600_000);

  const ops = Object.assign(await httpServer(), { status: 429, headers: { "retry-after": "1800" } });
  const { alerts, api } = start({ ops });
  alerts.put(cpu);
  await expect.poll(() => ops.tries).toHaveLength(1);
  alerts.put(disk);
  await expect.poll(() => api("/notify/outbox")).toMatchObject([{ error: "it answered 429 Too Many Requests" }, {}]);
  expect(Date.parse((await api("/notify/outbox"))[0].nextTry)).toBeGreaterThan(Date.now() + 1_500_000);
  expect(ops.tries).toHaveLength(1);
});

test("the outbox is bounded, and keeps its order as its slots are used again", () => {
  const { database } = openCore();
  prepareStore(database, ["ops"]);
  const outbox = new Outbox(database, "ops");
  let next = 0;
  for (let round = 0; round < 250; round++) {
    while (outbox.fill !== "full") outbox.push({ id: next++, entries: [] });
    outbox.shift();
  }
  database.flush();
  const ids = new Outbox(database, "ops").notices.map(({ id }) => id);
  expect(ids).toEqual(Array.from({ length: 99 }, (_, index) => 250 + index));
  expect(prepareStore(database, [])).toBe(99);
});

test("notices are sent while the disk is full, the heartbeat is not, and nothing repeats afterwards", async () => {
  const path = join(scratch(), "db");
  const [ops, watcher] = [await httpServer(), await httpServer()];
  const first = start({ ops }, { path, heartbeat: { url: `${watcher.url}/ping`, every: "20ms" } });
  await expect.poll(() => watcher.taken.length).toBeGreaterThan(1);
  first.database.get("PRAGMA max_page_count = 1");
  first.alerts.put({ ...cpu, message: "x".repeat(50_000) });
  await expect.poll(() => heard(ops)).toEqual(["firing cpu 1"]);
  await expect.poll(() => first.log.lines.join()).toContain("heartbeat is withheld: the database cannot be written");
  const beats = watcher.taken.length;
  first.alerts.put(disk);
  await expect.poll(() => heard(ops)).toHaveLength(2);
  expect(watcher.taken).toHaveLength(beats);
  expect(await first.api("/acks", { all: true })).toEqual({ error: expect.stringContaining("cannot write") });
  first.database.get("PRAGMA max_page_count = 1000000");
  await expect.poll(() => watcher.taken.length).toBeGreaterThan(beats);
  await first.stop();

  start({ ops }, { path }).alerts.end(disk.key, "resolved");
  await expect.poll(() => heard(ops)).toEqual(["firing cpu 1", "firing disk 2", "resolved disk 2"]);
});

test("the heartbeat stops while no receiver can be reached", async () => {
  const [ops, watcher] = [Object.assign(await httpServer(), { status: 401 }), await httpServer()];
  const { alerts, log } = start({ ops }, { heartbeat: { url: `${watcher.url}/ping`, every: "20ms" } });
  alerts.put(cpu);
  await expect.poll(() => log.lines).toContain("the outgoing heartbeat is withheld: no receiver can be reached");
  expect(watcher.taken[0]).toMatchObject({ method: "GET", url: "/ping" });
});

test("an acknowledgement is attributed, survives a restart, and stops the reminders of that episode only", async () => {
  const path = join(scratch(), "db");
  const ops = await httpServer();
  const first = start({ ops }, { path });
  first.alerts.put(cpu);
  first.alerts.put(disk);
  expect(await first.api("/acks", { rule: "cpuu" })).toEqual({ error: 'no fired alert matches; did you mean "cpu"?' });
  expect(await first.api("/acks", {})).toEqual({ error: "give a key, a rule, nodes, or all" });
  await first.api("/acks", { nodes: "n1", comment: "on it" });
  expect(first.events.list({ kind: "ack", limit: 9 })).toMatchObject([
    { node: 1, message: "ada acknowledged cpu on n1: on it" },
  ]);
  await expect.poll(() => heard(ops)).toHaveLength(2);
  await first.stop();

  const second = start({ ops }, { path, settings: { remindEvery: "30ms" } });
  expect(await second.api("/acks")).toMatchObject([{ rule: "cpu", node: "n1", by: "ada", comment: "on it" }]);
  await expect.poll(() => heard(ops).filter((line) => line === "reminder disk 2").length).toBeGreaterThan(2);
  expect(heard(ops)).not.toContain("reminder cpu 1");
  await second.api("/acks/undo", { rule: "cpu" });
  await expect.poll(() => heard(ops)).toContain("reminder cpu 1");
  await second.api("/acks", { key: cpu.key });
  second.alerts.end(cpu.key, "resolved");
  second.alerts.put({ ...cpu, firedAt: cpu.firedAt + 1 });
  expect(await second.api("/acks")).toEqual([]);
});

test("a node's new label moves its open alerts to the right receiver", async () => {
  const [db, rest] = [await httpServer(), await httpServer()];
  const { alerts, fleet } = start({ db, rest }, { routes: [{ labels: { team: "db" }, to: "db" }] });
  alerts.put(cpu);
  alerts.put(alarm("early", 1, { state: "pending", firedAt: undefined }));
  await expect.poll(() => heard(rest)).toEqual(["firing cpu 1"]);
  fleet.update(fleet.get(1), { labels: { team: "db" } });
  await expect.poll(() => [heard(db), heard(rest)]).toEqual([["firing cpu 1"], ["firing cpu 1", "withdrawn cpu 1"]]);
});

test("the alarm that repair gave up follows the route of the rule that tried", async () => {
  const [team, rest] = [await httpServer(), await httpServer()];
  const { alerts } = start({ team, rest }, { routes: [{ rule: "cpu", to: "team" }] });
  const rule = "wakeherd.needs-a-person";
  alerts.put({ ...cpu, level: "act" });
  alerts.raise({ key: `${rule} ${cpu.key}`, rule, level: "alarm", node: 1, message: "n1 needs a person" });
  await expect.poll(() => heard(team)).toEqual([`firing ${rule} cpu 1`]);
  expect(heard(rest)).toEqual([]);
});

test("Alertmanager hears an open alert again and again under its first labels, and never after its end", async () => {
  const server = await httpServer();
  const { alerts, fleet } = start({ server }, { settings: { type: "alertmanager", resendEvery: "20ms" } });
  const sent = (rule) =>
    server.taken.flatMap(({ body }) => JSON.parse(body)).filter(({ labels }) => labels.alertname === rule);
  alerts.put(cpu);
  alerts.put(disk);
  await expect.poll(() => sent("cpu")).not.toEqual([]);
  fleet.update(fleet.get(1), { name: "renamed" });
  alerts.put({ ...cpu, state: "unknown" });
  const before = sent("cpu").length;
  await expect.poll(() => sent("cpu").length).toBeGreaterThan(before + 2);
  alerts.end(cpu.key, "withdrawn");
  await expect.poll(() => sent("disk").length).toBeGreaterThan(sent("disk").length + 8);
  const closed = sent("cpu").map(({ endsAt }) => Date.parse(endsAt) <= Date.now());
  expect(closed.indexOf(true)).toBe(closed.length - 1);
  expect(new Set(sent("cpu").map(({ labels }) => labels.node))).toEqual(new Set(["n1"]));
});

test.each([
  [VIEW, VIEW],
  ["http://127.0.0.1:0/", null],
])("with the view at %s, a notice links to %s", async (viewUrl, link) => {
  const ops = await httpServer();
  await start({ ops }, { viewUrl }).api("/notify/test", {});
  const { url, text } = JSON.parse(ops.taken[0].body);
  expect([url, /http\S+/.exec(text)?.[0] ?? null]).toEqual([link, link]);
});

test("a notice does not name its node twice in a row", async () => {
  const ops = await httpServer();
  start({ ops }).alerts.put({ ...cpu, message: "n1: it is busy" });
  await expect.poll(() => ops.taken).toHaveLength(1);
  expect(JSON.parse(ops.taken[0].body).text).toMatch(/^\[alarm\] cpu on n1: it is busy \(fired /);
});
