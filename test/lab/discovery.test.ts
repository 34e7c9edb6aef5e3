import { test } from "vitest";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";
import { throughout } from "./wait.ts";

// These mostly wait, so they run together, each in a lab of its own.

const light = true;
const inDomain = (name) => ({ flags: ["--domain", name] });

async function start({ onTestFinished }) {
  const lab = await Lab.start();
  onTestFinished(() => lab.end());
  return { lab, fleet: await Fleet.start(await lab.addHost("head", { light })) };
}

test.concurrent("with two cards, two addresses and a VM bridge, discovery works on each real network", async (context) => {
  const { expect } = context;
  const { lab, fleet } = await start(context);
  const [dualAggregator, dualMember] = await lab.addHosts(["dual1", "dual2"], { light, subnets: [1, 2] });
  const first = await lab.addHost("first", { light });
  const [second, lone] = await lab.addHosts(["second", "lone"], { light, subnets: [2] });
  await dualAggregator.exec("ip address add 10.2.0.201/24 dev eth1");
  await dualMember.exec("ip address add 10.2.0.202/24 dev eth1");
  // A bridge has a carrier only while it has a guest. Every host has the same address on it, as libvirt arranges.
  for (const host of [dualAggregator, dualMember, first, second, lone]) {
    await host.exec(`ip link add virbr0 up type bridge; ip address add 192.168.122.1/24 dev virbr0
      ip link add vnet0 master virbr0 up type veth peer name guest; ip link set guest up`);
  }

  await Promise.all([fleet.join([dualAggregator], inDomain("both")), fleet.join([lone], inDomain("far"))]);
  await Promise.all([fleet.join([first, second], inDomain("both")), fleet.join([dualMember], inDomain("far"))]);

  await expect.poll(() => fleet.route(first)).toEqual({ aggregator: "dual1", foundBy: "multicast" });
  await expect.poll(() => fleet.route(second)).toEqual({ aggregator: "dual1", foundBy: "multicast" });
  await expect.poll(() => fleet.route(dualMember)).toEqual({ aggregator: "lone", foundBy: "multicast" });
  const nodes = await fleet.nodes();
  expect(nodes).toHaveLength(5);
  expect(nodes.flatMap((node) => node.addresses)).not.toContain("192.168.122.1");
});

test.concurrent("an agent that starts 30 s before its network joins, and follows a change of address", async (context) => {
  const { expect } = context;
  const { lab, fleet } = await start(context);
  const [first, early] = await Promise.all([lab.addHost("first", { light }), lab.addHost("early")]);
  await fleet.join([first]);
  await early.disconnect();
  await fleet.startAgent(early);
  const pid = await early.agent.pid();
  await throughout(30_000, async () => expect(await early.agent.pid()).toBe(pid));
  expect(await fleet.node(early)).toBeUndefined();

  await early.connect();
  await fleet.untilUp([early]);
  await expect.poll(() => fleet.route(early)).toMatchObject({ aggregator: "first" });

  // First the member moves, and then the aggregator.
  for (const [index, host] of [early, first].entries()) {
    const number = 77 + index;
    await host.connect(number);
    await expect.poll(async () => (await fleet.node(host)).addresses).toContain(`10.1.0.${number}`);
    await fleet.untilUp([first, early]);
  }
  expect(await early.agent.pid()).toBe(pid);
  expect(await fleet.nodes()).toHaveLength(2);
});

test.concurrent("when a switch stops passing multicast, nobody goes down and there is no election", async (context) => {
  const { expect } = context;
  const { lab, fleet } = await start(context);
  const hosts = await lab.addHosts(["first", "second", "third", "newcomer"], { light });
  const [first, second, third, newcomer] = hosts;
  await fleet.join([first]);
  await fleet.join([second, third]);
  for (const member of [second, third])
    await expect.poll(() => fleet.route(member)).toMatchObject({ aggregator: "first" });
  const story = async () => ({ elections: await fleet.events("election"), routes: await fleet.events("route") });
  const before = await story();

  await lab.network.dropMulticast(hosts);
  // Longer than the time between an aggregator's announcements.
  await throughout(40_000, async () => {
    expect((await fleet.nodes()).map((node) => node.state)).not.toContain("down");
  });
  expect(await story()).toEqual(before);
  for (const host of [first, second, third]) expect(await fleet.states(host)).not.toContain("down");

  await fleet.join([newcomer]);
  await expect.poll(() => fleet.route(newcomer)).toEqual({ aggregator: "first", foundBy: "collector" });
});
