import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { LoopbackFleet, wakeherd } from "../support/daemons.ts";

// One story, in order. The node "open" allows modules, and "plain" has no config.

const rule = {
  name: "queue-deep",
  conditions: { all: [{ fact: "metric.value", params: { metric: "depth" }, operator: "greaterThan", value: 5 }] },
  event: { type: "notify" },
};
const scrapes = { plain: 0, open: 0 };
const exporter = createServer(({ url }, response) => {
  const count = ++scrapes[url.slice(1)];
  response.end(`depth{queue="mail"} 9\ndepth{queue="print"} 1\n# TYPE jobs counter\njobs ${count}\n`);
});

let fleet, open, plain;

const write = (name, content) =>
  writeFileSync(join(fleet.folder, name), typeof content === "string" ? content : JSON.stringify(content));
const scrapeOf = (name) => ({ scrape: `http://127.0.0.1:${exporter.address().port}/${name}`, every: "200ms" });
const groups = (more) => [
  { checks: { own: { module: "own.mjs", every: "200ms", timeout: "1m" } } },
  { select: { nodes: "plain" }, settings: { probes: ["load", "checks"] }, checks: { app: scrapeOf("plain") } },
  { select: { nodes: "open" }, ...more },
];
const states = async (node) => {
  const { nodes } = await fleet.api("/pushed", { query: { node } });
  return Object.fromEntries(nodes[0]?.items.map(({ name, state }) => [name, state]) ?? []);
};
const latest = async (fact, node, param) =>
  (await fleet.api("/query", { query: { fact, node, param } }))[0]?.points.at(-1)[1];
const probesOf = async (node) => (await fleet.api(`/nodes/${node}`)).health.map(({ probe }) => probe).sort();
const alerts = async () => (await fleet.api("/alerts")).map((alert) => alert.rule).sort();

beforeAll(async () => {
  await new Promise((resolve) => exporter.listen(0, "127.0.0.1", resolve));
  fleet = await LoopbackFleet.start({ rules: { "queue.json": rule } });
  [plain] = await fleet.join(["plain"]);
  [open] = await fleet.join(["open"], { config: { allowPushed: { modules: true } } });
});
afterAll(async () => {
  await fleet?.end();
  exporter.close().closeAllConnections();
});

test("saving the file reaches running nodes, each of which takes what it allows", async () => {
  write("own.mjs", "export default () => ({ version: 1 })");
  write("push.jsonc", groups());
  await expect.poll(() => states("plain")).toEqual({ probes: "applied", own: "refused", app: "applied" });
  await expect.poll(() => latest("metric.value", "open", "own/version")).toBe(1);
  await expect.poll(() => latest("metric.perSecond", "plain", "app/jobs")).toBeGreaterThan(0);
  await expect.poll(() => probesOf("plain")).toEqual(["agent", "checks", "load", "metrics"]);
  await expect.poll(alerts).toEqual(["queue-deep"]);
  const { stdout } = await wakeherd(["pushed", "--open", "--data", fleet.data]);
  expect(stdout).toMatch(/^NODE.*\nplain +check +own +refused .*allowPushed.modules"\n$/);
});

test("an edited module replaces the running one", async () => {
  write("own.mjs", "export default () => ({ version: 2 })");
  await expect.poll(() => latest("metric.value", "open", "own/version")).toBe(2);
});

test("a node that was off gets the last good version, even from a collector that started on a faulty file", async () => {
  await open.stop();
  write("push.jsonc", groups({ checks: { app: scrapeOf("open") } }));
  await expect.poll(() => states("open")).toEqual({ own: "waiting", app: "waiting" });
  write("push.jsonc", '[{ "checks": { "app": { "scrap": "x" } } }]');
  await expect.poll(alerts).toContain("wakeherd.broken-push");
  const { status, stderr } = await wakeherd(["pushed", "--data", fleet.data]);
  expect([status, stderr]).toEqual([1, expect.stringContaining('push.jsonc:1:25: unknown key "scrap"; did you mean')]);

  await fleet.collector.stop();
  await plain.stop();
  const before = scrapes.plain;
  plain.start();
  // With the collector away, these can only come from what the agent has kept.
  await expect.poll(() => scrapes.plain).toBeGreaterThan(before + 2);

  fleet.collector.start();
  open.start();
  await fleet.ready();
  await expect.poll(() => states("open")).toEqual({ own: "applied", app: "applied" });
  await expect.poll(() => scrapes.open).toBeGreaterThan(0);
});

test("a lost file withdraws nothing, and an empty list everything", async () => {
  rmSync(join(fleet.folder, "push.jsonc"));
  await expect.poll(async () => (await fleet.api("/pushed")).faults[0]).toContain("is gone");
  expect(await states("plain")).toMatchObject({ app: "applied" });
  write("push.jsonc", []);
  await expect.poll(() => probesOf("plain")).toContain("cpu");
  await expect.poll(() => probesOf("plain")).not.toContain("metrics");
  expect(await alerts()).not.toContain("wakeherd.broken-push");
  expect((await fleet.api("/pushed")).nodes).toEqual([]);
});
