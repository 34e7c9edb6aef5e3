import { EventEmitter } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { StandIn } from "../../collector/deployments/stand-in.ts";
import { startDeployments } from "../../collector/deployments/start.ts";
import { LOT_SIZE } from "../../collector/lots.ts";
import { CGROUP_SERIES } from "../../agent/probes/system/cgroup-files.ts";
import { unitOf } from "../../shared/deployments/notes.ts";
import { rig, upTo } from "../actions/rig.ts";
import { served } from "../support/routes.ts";
import { configOf } from "./rig.ts";

/** Deployments on the real gate, database and routes, with a clock that the test moves. */
function collector(settings, { nodes = 3, ...setup } = {}) {
  const gate = rig({ nodes, node: (id) => ({ addresses: [`192.0.2.${id}`, `10.0.0.${id}`] }), ...setup });
  const { core } = gate;
  const agents = new Map(upTo(nodes).map((id) => [id, new StandIn(["a@.service"])]));
  const world = { gate, orders: [], reports: new Map(), deaf: false, edit: (report) => report };
  let part;

  world.start = (own = settings) => {
    part?.close();
    const notes = Object.assign(new EventEmitter(), {
      tell(id, topic, orders) {
        if (world.deaf || core.fleet.get(id).state !== "up") return false;
        world.orders.push(...orders.start.map(() => `start n${id}`), ...orders.stop.map(() => `stop n${id}`));
        world.reports.set(id, world.edit(agents.get(id).obey(orders)));
        queueMicrotask(() => notes.emit("note", id, topic, world.reports.get(id)));
        return true;
      },
    });
    const config = configOf({ a: { ports: "81-89", ...own } }, `n[1-${nodes}]`);
    part = startDeployments(core, { config, notes, warden: gate.actions.warden, stores: {} });
    [world.manager] = part.managers;
    const pooled = upTo(nodes).map((id) => ({ name: `n${id}`, capacity: { cpu: 4 }, others: {}, state: "on" }));
    world.manager.connect({ lookAgain() {}, nodes: () => pooled });
  };
  world.call = async (path, body) => {
    const request = body && { method: "POST", body: JSON.stringify(body) };
    return (await served(part.routes, "ana").request(`/deployments${path}`, request)).json();
  };
  /** Lets time pass, while a probe gives these values for the series of each node each second. */
  world.feed = async (seconds, probe, seriesOf) => {
    for (let second = 0; second < seconds; second++) {
      for (const node of core.fleet.all()) {
        const rows = seriesOf(node.id);
        const layout = { probe, periodMs: 1000, series: rows.map(([name, labels]) => ({ name, labels })) };
        const values = Float64Array.from(rows, (row) => row[2]);
        core.fleet.receive(node, [{ layout, values, deltas: values, elapsedMs: 1000 }], Date.now(), performance.now());
      }
      await gate.pass(1);
    }
  };
  world.start();
  onTestFinished(() => part.close());
  return world;
}

test("replicas start, are logged, and are published at the address in their subnet", async () => {
  const { gate, call } = collector({ replicas: 2, subnet: "10.0.0.0/8" });
  await gate.pass(3);
  expect(await call("/a/endpoints")).toEqual([
    { node: "n1", address: "10.0.0.1", port: 81 },
    { node: "n2", address: "10.0.0.2", port: 81 },
  ]);
  expect(gate.log()).toEqual(["n1 start succeeded confirmed", "n2 start succeeded confirmed"]);
  expect((await call("/b")).error).toContain('has no deployment "b"');
});

test("a pause holds replacements and what a person asks for, and says so", async () => {
  const { gate, call, orders } = collector({ replicas: 1 });
  await gate.pass(3);
  await gate.call("/gate/pause", { reason: "audit" });
  gate.setState(1, "down");
  await call("/a/scale", { replicas: 2 });
  await gate.pass(20);
  expect(await call("/a")).toMatchObject({
    state: "waiting",
    waitsFor: ["a start is held: ana has paused all actions: audit"],
  });
  expect(orders).toEqual(["start n1"]);
  await gate.call("/gate/resume", {});
  await gate.pass(2);
  expect(await call("/a")).toMatchObject({ state: "steady", ready: 2, fixedBy: "ana" });
});

test("a storm moves no replica, nor does its end", async () => {
  const { gate, call, orders } = collector({ replicas: 6 }, { nodes: 6 });
  await gate.pass(3);
  gate.setState([1, 2, 3, 4], "down");
  await gate.pass(40);
  expect((await call("/a")).waitsFor[0]).toContain("the storm brake holds");
  gate.setState([1, 2, 3, 4], "up");
  await gate.pass(10);
  expect(await call("/a")).toMatchObject({ state: "steady", ready: 6 });
  expect(orders).toHaveLength(6);
});

test("a dry run starts nothing, and a protected node gets nothing", async () => {
  const dry = collector({}, { gate: { dryRun: true } });
  await dry.gate.pass(5);
  expect(dry.orders).toEqual([]);
  const guarded = collector({ replicas: 2 }, { nodes: 2, node: (id) => ({ protected: id === 1 }) });
  await guarded.gate.pass(5);
  expect(guarded.orders).toEqual(["start n2", "start n2"]);
});

test("the pool is not told that a protected node, or one without an agent, has room", async () => {
  const { gate, manager } = collector({}, { node: (id) => ({ protected: id === 1, agentless: id === 3 }) });
  await gate.pass(5);
  expect((await manager.survey()).nodes.get("n2").work[0].nodes).toEqual(new Set(["n2"]));
});

test("a restarted collector that hears from nobody keeps its endpoints, count and cordons, and changes nothing", async () => {
  const world = collector({ replicas: 1 });
  const { gate, call, orders } = world;
  await world.manager.cordon("n1");
  await call("/a/scale", { replicas: 2 });
  await gate.pass(3);
  const endpoints = await call("/a/endpoints");
  world.deaf = true;
  world.start();
  gate.core.database.flush();
  await expect(world.manager.survey()).rejects.toThrow("yet to report");
  await gate.pass(45);
  expect(await call("/a/endpoints")).toEqual(endpoints);
  world.deaf = false;
  await gate.pass(5);
  expect(await call("/a")).toMatchObject({ state: "steady", ready: 2 });
  expect((await world.manager.survey()).nodes.get("n1").state).toBe("disabled");
  expect(orders).toEqual(["start n2", "start n3"]);
});

test("it scales on its replicas' CPU, and stays when the readings stop", async () => {
  const { gate, call, feed, reports } = collector({
    requests: { cpu: 0.03 },
    scale: { max: 10, targetCpuPercent: 50, hold: "10s", every: "5s" },
  });
  await feed(30, "replicas", (id) => {
    const count = [...reports.values()].flatMap(({ replicas }) => replicas).length;
    return (reports.get(id)?.replicas ?? []).map(({ spec }) => [CGROUP_SERIES[0], { unit: unitOf(spec) }, 120 / count]);
  });
  await gate.pass(25);
  expect(await call("/a")).toMatchObject({ ready: 8, verdict: "CPU has no reading", decisions: [{ from: 1, to: 8 }] });
});

test("it scales on a fact of other nodes, and does not shrink while one of them has no reading", async () => {
  const facts = [{ fact: "users.loggedIn", nodes: "n[1-2]", target: 10 }];
  const { call, feed } = collector({ scale: { max: 10, facts, hold: "0s", every: "2s" } });
  const wantedAt = async (users) => {
    await feed(8, "power", (id) => [["users", undefined, users[id - 1] ?? NaN]]);
    return (await call("/a")).wanted;
  };
  expect([await wantedAt([20, 25, 99]), await wantedAt([1]), await wantedAt([10, 10])]).toEqual([5, 5, 2]);
});

test("a reboot that waits for its drain lets the replicas leave, and one that is sent makes them count for nothing", async () => {
  const { gate, call, manager, orders } = collector({ replicas: 2 });
  let delay = { code: "draining", reason: "it has work" };
  gate.actions.cordons.connect({ delay: () => delay, changed() {} });
  await gate.pass(3);
  await gate.ask("n1", { type: "reboot" });
  await manager.drain("n1");
  await gate.pass(10);
  expect(orders.slice(2)).toEqual(["start n3", "stop n1"]);
  delay = undefined;
  await gate.ask("n2", { type: "reboot" });
  await gate.pass(2);
  expect(await call("/a")).toMatchObject({ ready: 1, waitsFor: [expect.stringContaining("n2 is about to go down")] });
});

test("a crash loop raises an alarm", async () => {
  const world = collector({});
  world.edit = (report) => ({
    ...report,
    replicas: report.replicas.map((each) => ({ ...each, phase: "failed", detail: "no licence" })),
  });
  await world.gate.pass(20);
  expect(world.gate.alarms()).toMatchObject([
    { rule: "wakeherd.deployment-crashing", message: expect.stringContaining("no licence") },
  ]);
  expect((await world.call("/a")).state).toBe("failing");
});

test("the alarm of a deployment that no node ever ran ends when the config drops it", async () => {
  const gate = rig({ nodes: 1 });
  const { core, actions } = gate;
  const notes = Object.assign(new EventEmitter(), { tell: () => false });
  const start = (deployments) =>
    startDeployments(core, { config: configOf(deployments, "n1"), notes, warden: actions.warden, stores: {} });
  const part = start({ a: {} });
  await gate.pass(700);
  part.close();
  expect(gate.alarms()).toMatchObject([{ rule: "wakeherd.deployment-short" }]);
  start({}).close();
  expect(gate.alarms()).toEqual([]);
});

test("it scales on its replicas' memory", async () => {
  const { call, feed, reports } = collector({
    requests: { memory: "100M" },
    scale: { max: 10, targetMemoryPercent: 50, hold: "0s", every: "2s" },
  });
  const wantedAt = async (mebibytes) => {
    await feed(12, "replicas", (id) => {
      const each = (mebibytes * 1024) / [...reports.values()].flatMap(({ replicas }) => replicas).length;
      return (reports.get(id)?.replicas ?? []).map(({ spec }) => [CGROUP_SERIES[1], { unit: unitOf(spec) }, each]);
    });
    return (await call("/a")).wanted;
  };
  expect([await wantedAt(200), await wantedAt(90)]).toEqual([4, 2]);
});

test("nodes that have yet to report are all asked again, a lot at a time", async () => {
  const world = collector({ replicas: 0 }, { nodes: 3 * LOT_SIZE });
  world.deaf = true;
  world.start();
  world.deaf = false;
  world.reports.clear();
  world.manager.turn();
  expect(world.reports.size).toBe(LOT_SIZE);
  for (let turn = 0; turn < 3; turn++) await nextTurn();
  expect(world.reports.size).toBe(3 * LOT_SIZE);
});
