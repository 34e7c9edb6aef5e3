import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openView } from "./browser.ts";
import { joinAsInExample, show, startLoad, UPSTREAM } from "./deployments-rig.ts";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";
import { PowerFixtures } from "./power-fixtures.ts";

// The collector and nginx run on head. A web host has room for two replicas of frontend, and one of worker.

const WAKING = { timeout: 120_000, interval: 1000 };

let lab, fleet, head, webs, url;

beforeAll(async () => {
  lab = await Lab.start();
  [head, ...webs] = await lab.addHosts(["head", "web1", "web2"]);
  const power = await PowerFixtures.start(lab, head);
  await power.equip(webs);
  const frontend = {
    unit: "frontend@.service",
    pool: "web",
    ports: "8001-8004",
    ready: { http: "/health", every: "5s", timeout: "20s" },
    linger: "2s",
    requests: { cpu: 0.03 },
    scale: { min: 1, max: 3, targetCpuPercent: 50, every: "2s", hold: "4s" },
    budget: { maxUnavailable: 1 },
  };
  const vertical = { mode: "auto", window: "10m", after: "3s" };
  const worker = { unit: "worker@.service", pool: "web", requests: { cpu: 0.02 }, limits: { memory: "64M" }, vertical };
  fleet = await Fleet.start(head, {
    config: {
      power: power.config,
      nodes: { "web[1-2]": { wakeOnLan: true, bootTime: "10s", cores: 0.085 } },
      pools: { web: { nodes: "web[1-2]", keepAwake: 1, idleAfter: "3s", shortestSleep: "1s" } },
      deployments: { frontend, worker },
    },
  });
  for (const web of webs)
    await web.write("/etc/systemd/system/worker@.service", "[Service]\nExecStart=sleep infinity\n");
  await joinAsInExample(fleet, webs, ["worker@.service"]);
  url = `http://127.0.0.1:${await head.reach(8080)}/`;
});
afterAll(() => lab?.end());

const frontend = () => fleet.api("/deployments/frontend");
const steadyAt = (ready) => expect.poll(frontend, WAKING).toMatchObject({ state: "steady", ready });
const states = async () => (await fleet.api("/nodes")).map(({ state }) => state).sort();
const oneIsOff = () => expect.poll(states, WAKING).toEqual(["off", "up", "up"]);
const hostOf = ({ node }) => webs.find(({ name }) => name === node);
const served = async () => (await fetch(url).catch(() => undefined))?.status;
const failures = (answers) => answers.filter((answer) => !answer.startsWith("200 "));

test("load through nginx scales from one replica up and back, and wakes a host that then goes off", async () => {
  await steadyAt(1);
  await oneIsOff();
  await expect.poll(served).toBe(200);
  const load = startLoad(url, 6);
  onTestFinished(load.end);
  await steadyAt(3);
  await expect.poll(() => new Set(load.answers).size).toBeGreaterThanOrEqual(3);
  expect(webs.map(({ on }) => on)).toEqual([true, true]);
  expect(failures(await load.end())).toEqual([]);

  await steadyAt(1);
  await oneIsOff();
  const changes = (await fleet.cli("deployments", "decisions", "frontend")).filter(({ kind }) => kind === "scale");
  expect(changes).toContainEqual(expect.objectContaining({ to: 3, reason: expect.stringMatching(/^CPU is at \d+%/) }));
  const actions = (await fleet.api("/actions")).map(
    ({ action, outcome, by }) => `${action} ${outcome} ${by.split(" ")[0]}`,
  );
  expect(actions).toEqual(
    expect.arrayContaining(["wake succeeded pool", "start succeeded deployment", "stop succeeded deployment"]),
  );
});

test("history sizes an idle replica down, and the unit has the new settings", async () => {
  await expect
    .poll(() => fleet.api("/deployments/worker"))
    .toMatchObject({ state: "steady", replicas: [{ requests: { cpu: 0.01 } }] });
  const [replica] = (await show(fleet, "worker")).replicas;
  expect(await hostOf(replica).unitProperty(replica.unit, "CPUWeight")).toBe("1");
  expect(await hostOf(replica).unitProperty(replica.unit, "MemoryMax")).toBe(String(64 * 1024 ** 2));
});

test("the root effector starts no template that the config does not name, and writes nothing but endpoints", async () => {
  const ask = async (host, order) => {
    const client = `const s = require("net").connect("/run/wakeherd-effector.sock"); s.write(process.argv[1] + "\\n"); s.pipe(process.stdout)`;
    return JSON.parse(await host.exec(["node", "-e", client, JSON.stringify(order)]));
  };
  const size = { cpu: 0, memory: 0 };
  const order = { verb: "start", template: "getty@.service", instance: 2, requests: size, limits: size };
  expect((await ask(head, { replicas: [order] })).output).toContain("has no getty@.service under");
  const endpoints = [{ node: "web1", address: "10.1.0.12; include /etc/shadow", port: 80 }];
  expect(await ask(head, { publish: "frontend", endpoints })).toMatchObject({ status: "refused" });
});

test("a restarted collector and agent adopt what runs, and a replica that is killed is replaced", async () => {
  await fleet.cli("deployments", "scale", "frontend", "1");
  const [replica] = (await frontend()).replicas;
  const pid = () => hostOf(replica).unitProperty(replica.unit, "MainPID");
  const [before, upstream] = [await pid(), await head.exec(["cat", UPSTREAM])];
  await head.collector.stop();
  await hostOf(replica).exec("systemctl restart wakeherd-agent");
  await head.collector.start();
  await expect
    .poll(frontend, WAKING)
    .toMatchObject({ state: "steady", fixedBy: "local", endpointFiles: [{ current: true }] });
  expect([await pid(), await head.exec(["cat", UPSTREAM])]).toEqual([before, upstream]);

  await hostOf(replica).signalUnit(replica.unit, "KILL");
  await expect.poll(async () => (await frontend()).lastDecision.reason).toContain("has failed");
  await steadyAt(1);
});

test("a drain and a rolling restart under load fail no request", async () => {
  await expect.poll(frontend).toMatchObject({ endpointFiles: [{ current: true }] });
  await expect.poll(served).toBe(200);
  const host = hostOf((await frontend()).replicas[0]);
  const load = startLoad(url, 6);
  onTestFinished(load.end);
  expect(await fleet.cli("drain", host.name)).toMatchObject([{ outcome: "succeeded" }]);
  const moved = await fleet.cli("deployments", "endpoints", "frontend");
  expect(moved).toEqual([
    { node: webs.find((web) => web !== host).name, address: hostOf(moved[0]).address, port: 8001 },
  ]);
  expect(await fleet.cli("deployments", "restart", "frontend")).toMatchObject({ state: "steady" });
  const answers = await load.end();

  expect(failures(answers)).toEqual([]);
  expect(new Set(answers).size).toBe(3);
  await fleet.cli("uncordon", host.name);
});

test("the page shows each decision, sets the count and restarts", async () => {
  const link = new URL((await fleet.cli("login")).url);
  link.port = await head.reach(Number(link.port));
  const view = await openView(link.href);
  onTestFinished(() => view.close());
  const { page } = view;
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).press("Enter");
  const dialog = page.getByRole("dialog");
  await view.show("/deployments");
  await page.locator('[data-decision="scale"]').getByText("CPU is at").first().waitFor();
  await press("Set count");
  await dialog.getByLabel("Replicas").fill("2");
  expect(await view.faults()).toEqual([]);
  await press("Set", dialog);
  await page.getByText("2 of 2").waitFor();
  expect(await page.locator("[data-decision]").first().innerText()).toMatch(/1 → 2[^]*set the count/);
  expect(await view.faults()).toEqual([]);
  await page.setViewportSize({ width: 390, height: 800 });
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
  await page.getByRole("link", { name: /^worker/ }).press("Enter");
  await page.getByText("history recommends 0.01 cores").waitFor();
  await press("Rolling restart");
  await press("Restart", dialog);
  await page.locator('[data-decision="restart"]').waitFor();
  expect(view.errors).toEqual([]);
});

test("a host whose plug is pulled has its replicas ready elsewhere", async () => {
  await fleet.cli("deployments", "scale", "frontend", "2");
  // Until the pool has gathered the replicas, it might move them before the host is missed.
  await oneIsOff();
  await steadyAt(2);
  const host = hostOf((await frontend()).replicas[0]);
  const other = webs.find((web) => web !== host);
  await host.cutPower();
  const elsewhere = { node: other.name, state: "ready" };
  await expect
    .poll(frontend, WAKING)
    .toMatchObject({ replicas: [elsewhere, elsewhere], endpointFiles: [{ current: true }] });
  expect(await head.exec(["cat", UPSTREAM])).not.toContain(host.address);
  await expect.poll(served).toBe(200);
  expect((await frontend()).decisions.at(-1).reason).toContain(`${host.name} is down`);
});
