import { test } from "vitest";
import { ask, audit, calledDead, eventsOf, formDomain, regrouped, stateOf, WHOLE } from "./failover-rig.ts";
import { startStory, unevenSteps } from "./failover-story.ts";
import { setLoad } from "./procfs.ts";
import { throughout } from "./wait.ts";

// These mostly wait, so they run together, each in a lab of its own.

const elected = async (fleet) => (await eventsOf(fleet, "election")).map(({ detail }) => detail.aggregator);
const states = async (fleet) => (await ask(fleet, "/nodes")).map(({ state }) => state);

test.concurrent("lost packets, stalls and a member that cannot hear its aggregator get nobody called dead", async (context) => {
  const { expect } = context;
  const { lab, head, fleet, hosts } = await startStory(context, ["a", "b", "c", "d"]);
  const [a, b, , d] = hosts;
  await formDomain(fleet, hosts, [4, 1, 2, 3]);
  const nobodyDead = async () => expect(await calledDead(fleet)).toEqual([]);

  const mend = await lab.network.lose(5, [head, ...hosts]);
  await throughout(15_000, nobodyDead);
  await mend();

  await head.exec(`kill -STOP ${await head.collector.pid()}; sleep 5`);
  await head.collector.signal("CONT");
  await throughout(4000, nobodyDead);
  await regrouped(fleet, hosts);

  // The first successor is the member most tempted to take over.
  const unblock = await lab.network.block([a], [b]);
  await expect.poll(() => fleet.route(b)).toMatchObject({ aggregator: null });
  await throughout(6000, nobodyDead);
  expect(await stateOf(fleet, b)).toBe("up");
  await unblock();
  await regrouped(fleet, hosts);
  await nobodyDead();

  await d.exec(`kill -STOP ${await d.agent.pid()}; sleep 5`);
  await d.agent.signal("CONT");
  await expect.poll(() => stateOf(fleet, d)).toBe("up");
  await throughout(3000, async () => expect(await fleet.route(d)).toMatchObject({ aggregator: "a" }));
  expect(await fleet.states(d)).not.toContain("down");
  expect(await eventsOf(fleet, "alert")).not.toContainEqual(expect.objectContaining({ node: "d" }));

  expect(await elected(fleet)).toEqual(["a"]);
  expect(await eventsOf(fleet, "incident")).toEqual([]);
  expect(await unevenSteps(fleet, hosts.slice(0, 3))).toEqual([]);
  expect(await audit(fleet, hosts)).toEqual(WHOLE);
});

test.concurrent("a member keeps its aggregator when it drops out of the succession, and after its cable was out", async (context) => {
  const { expect } = context;
  const { lab, fleet, hosts } = await startStory(context, ["a", "b", "c", "d", "e"]);
  const [, b] = hosts;
  await formDomain(fleet, hosts, [1, 2, 3, 4, 5]);
  const successors = async () => (await ask(fleet, "/domains"))[0].successors;
  await expect.poll(successors).toEqual(["b", "c", "d"]);
  const routes = await eventsOf(fleet, "route");

  await setLoad(b, 9);
  await expect.poll(successors).toEqual(["c", "d", "e"]);
  await throughout(5000, async () => expect(await eventsOf(fleet, "route")).toEqual(routes));

  const replug = await lab.network.pullCable(b);
  await expect.poll(() => stateOf(fleet, b)).toBe("down");
  await throughout(1000, async () => expect(await elected(fleet)).toEqual(["a"]));
  await replug();
  await expect.poll(() => stateOf(fleet, b)).toBe("up");
  expect(await b.agent.log()).not.toMatch(/nothing gets through/);
  await regrouped(fleet, hosts);
  expect(await unevenSteps(fleet, hosts)).toEqual([]);
  expect(await audit(fleet, hosts)).toEqual(WHOLE);
});

test.concurrent("losing all of the fleet and then most of it is one incident, and no action follows", async (context) => {
  const { expect } = context;
  const rule = {
    name: "mend-dead",
    level: "act",
    conditions: { all: [{ fact: "node.state", operator: "in", value: ["down", "silent"] }] },
    event: { type: "run", params: { command: "mend" } },
  };
  const { lab, head, fleet, hosts } = await startStory(context, ["a", "b", "c", "d", "e"], async () => ({
    rules: { "mend.json": rule },
  }));
  await formDomain(fleet, hosts, [1, 2, 3, 4, 5], { config: { commands: { mend: { run: ["true"] } } } });
  const oneIncident = async () => {
    expect(await ask(fleet, "/alerts")).toMatchObject([{ rule: "wakeherd.lost-sight", state: "firing" }]);
  };

  const replugHead = await lab.network.pullCable(head);
  await expect.poll(() => states(fleet)).toEqual(Array(5).fill("unknown"));
  await throughout(10_000, oneIncident);

  const replugs = await Promise.all(hosts.slice(0, 3).map((host) => lab.network.pullCable(host)));
  await replugHead();
  await expect.poll(() => states(fleet)).toEqual(["unknown", "unknown", "unknown", "up", "up"]);
  // Longer than the others get to come back once most have.
  await throughout(20_000, oneIncident);

  await Promise.all(replugs.map((replug) => replug()));
  await regrouped(fleet, hosts);
  await expect.poll(() => ask(fleet, "/alerts")).toEqual([]);
  expect(await unevenSteps(fleet, hosts)).toEqual([]);
  expect(await eventsOf(fleet, "incident")).toHaveLength(1);
  expect(await calledDead(fleet)).toEqual([]);
  expect(await ask(fleet, "/actions")).toEqual([]);
  expect(await audit(fleet, hosts)).toEqual(WHOLE);
});

test.concurrent("a node whose cable blinks is still confirmed down, and the last one is reported as out of sight", async (context) => {
  const { expect } = context;
  const { lab, fleet, hosts } = await startStory(context, ["a", "b"]);
  const [a, b] = hosts;
  await formDomain(fleet, hosts, [1, 2]);
  const { addresses } = await fleet.node(b);

  // Long enough for the agent to lose its session, and so to look at its addresses while it has none.
  const replug = await lab.network.pullCable(b);
  await expect.poll(() => b.agent.log()).toContain("left the aggregator");
  await replug();
  await regrouped(fleet, hosts);
  expect((await fleet.node(b)).addresses).toEqual(addresses);
  await b.cutPower();
  await expect.poll(() => stateOf(fleet, b)).toBe("down");

  await a.cutPower();
  await expect
    .poll(() => ask(fleet, "/alerts"))
    .toContainEqual(expect.objectContaining({ rule: "wakeherd.out-of-sight", node: "a" }));
  expect(await stateOf(fleet, a)).toBe("unknown");
});

test.concurrent("with no multicast at all, the collector shows the way to the aggregator and its successor", async (context) => {
  const { expect } = context;
  const { lab, fleet, hosts } = await startStory(context, ["a", "b", "c"]);
  const [a, b, c] = hosts;
  await lab.network.dropMulticast(hosts);
  await formDomain(fleet, hosts, [1, 3, 2]);
  expect(await fleet.route(b)).toEqual({ aggregator: "a", foundBy: "collector" });
  await expect.poll(async () => (await ask(fleet, "/domains"))[0].successors).toEqual(["c", "b"]);

  await a.cutPower();
  expect((await regrouped(fleet, [b, c])).aggregator.name).toBe("c");
  await expect.poll(() => calledDead(fleet)).toEqual(["a"]);
  expect(await unevenSteps(fleet, [b, c])).toEqual([]);
  expect(await audit(fleet, [b, c])).toEqual(WHOLE);
});

test.concurrent.for([
  ["address", (head) => head.cards[0].address6],
  ["host name", () => "monitor.example.org"],
])(
  "a fleet that has only IPv6 finds the collector by %s, fails over and confirms a death",
  async ([, place], context) => {
    const { expect } = context;
    const { fleet, hosts } = await startStory(context, ["a", "b", "c"], async (head, agents) => {
      for (const host of [head, ...agents]) {
        await host.exec("ip -4 address flush dev eth0");
        await host.write("/etc/hosts", `127.0.0.1 localhost\n${head.cards[0].address6} monitor.example.org\n`);
      }
      return { config: { advertise: [place(head)] } };
    });
    const [a, b, c] = hosts;
    await formDomain(fleet, hosts, [1, 2, 3]);
    expect(await ask(fleet, "/nodes/b")).toMatchObject({ domain: "fd00:1::/64", addresses: [b.cards[0].address6] });

    await a.cutPower();
    await regrouped(fleet, [b, c]);
    await expect.poll(() => stateOf(fleet, a)).toBe("down");
    expect(await calledDead(fleet)).toEqual(["a"]);
    expect(await unevenSteps(fleet, [b, c])).toEqual([]);
    expect(await audit(fleet, [b, c])).toEqual(WHOLE);
  },
);
