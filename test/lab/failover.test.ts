import { test } from "vitest";
import {
  ask,
  audit,
  calledDead,
  eventsOf,
  formDomain,
  lend,
  readingTimes,
  regrouped,
  restartCollector,
  spoolOf,
  stateOf,
  WHOLE,
} from "./failover-rig.ts";
import { startStory, unevenSteps } from "./failover-story.ts";
import { setLoad } from "./procfs.ts";
import { throughout } from "./wait.ts";

// These mostly wait, so they run together, each in a lab of its own.

const lastElection = async (fleet) => (await eventsOf(fleet, "election")).at(-1).detail;

test.concurrent("an aggregator that is killed, alone or just before its successor, gives way to the least loaded", async (context) => {
  const { expect } = context;
  const { fleet, hosts } = await startStory(context, ["a", "b", "c", "d", "e", "f"]);
  const [a, b, c, d, e, f] = hosts;
  await formDomain(fleet, hosts, [3, 5, 2, 0.5, 4, 1]);
  const successors = async () => (await ask(fleet, "/domains"))[0].successors;
  await expect.poll(successors).toEqual(["d", "f", "c"]);

  const lastShown = (await readingTimes(fleet, a)).at(-1);
  await a.agent.signal("KILL");
  expect((await regrouped(fleet, [b, c, d, e, f])).aggregator.name).toBe("d");
  const { candidates } = await lastElection(fleet);
  expect(candidates.map(({ node }) => node)).toEqual(["d", "f", "c", "a", "e", "b"]);
  const cores = Number(await d.exec("grep -c ^cpu[0-9] /proc/stat"));
  expect(candidates.map(({ forecast }) => forecast * cores)).toEqual(
    [0.5, 1, 2, 3, 4, 5].map((load) => expect.closeTo(load)),
  );
  expect(candidates.filter(({ leftOut }) => leftOut)).toMatchObject([{ node: "a" }]);
  await expect.poll(() => stateOf(fleet, a)).toBe("silent");

  // The ranking follows the load, and a sitting aggregator keeps its place.
  await Promise.all([setLoad(b, 0.1), setLoad(d, 9)]);
  await expect.poll(successors).toEqual(["b", "f", "c"]);
  expect((await lastElection(fleet)).aggregator).toBe("d");

  await d.agent.signal("KILL");
  await b.agent.signal("KILL");
  expect((await regrouped(fleet, [c, e, f])).aggregator.name).toBe("f");
  for (const candidate of (await lastElection(fleet)).candidates) {
    expect(candidate).toMatchObject({
      alpha: expect.any(Number),
      mse: expect.any(Number),
      forecast: expect.any(Number),
    });
  }
  await expect.poll(async () => new Set(await calledDead(fleet))).toEqual(new Set(["a", "b", "d"]));
  expect(await readingTimes(fleet, a)).toContain(lastShown);
  expect(await unevenSteps(fleet, [c, e, f])).toEqual([]);
  expect(await audit(fleet, [c, e, f])).toEqual(WHOLE);
});

test.concurrent("an aggregator that loses its cable or freezes is replaced, and returns as a member", async (context) => {
  const { expect } = context;
  const { lab, fleet, hosts } = await startStory(context, ["a", "b", "c", "d"]);
  const [a, b, c, d] = hosts;
  await formDomain(fleet, hosts, [2, 3, 0.5, 1]);
  const successors = async () => (await ask(fleet, "/domains"))[0].successors;
  await expect.poll(successors).toEqual(["c", "d", "b"]);

  const replug = await lab.network.pullCable(a);
  expect((await regrouped(fleet, [b, c, d])).aggregator.name).toBe("c");
  await expect.poll(() => stateOf(fleet, a)).toBe("down");
  await replug();
  expect((await regrouped(fleet, hosts)).aggregator.name).toBe("c");
  await expect.poll(successors).toEqual(["d", "a", "b"]);

  await c.agent.signal("STOP");
  expect((await regrouped(fleet, [a, b, d])).aggregator.name).toBe("d");
  await expect.poll(() => stateOf(fleet, c)).toBe("silent");
  await c.agent.signal("CONT");
  expect((await regrouped(fleet, hosts)).aggregator.name).toBe("d");

  const elections = (await eventsOf(fleet, "election")).map(({ detail }) => detail);
  expect(elections.map(({ aggregator }) => aggregator)).toEqual(["a", "c", "d"]);
  expect(elections[1].epoch).toBeGreaterThan(elections[0].epoch);
  expect(elections[2].epoch).toBeGreaterThan(elections[1].epoch);
  expect(await calledDead(fleet)).toEqual(["a", "c"]);
  expect(await unevenSteps(fleet, [a, b, d])).toEqual([]);
  expect(await audit(fleet, hosts)).toEqual(WHOLE);
});

test.concurrent("a collector killed in the middle of a write loses nothing, nor does an agent restarted meanwhile", async (context) => {
  const { expect } = context;
  const { head, fleet, hosts } = await startStory(context, ["a", "b", "c"]);
  const [a, b, c] = hosts;
  await formDomain(fleet, hosts, [1, 2, 3]);
  await expect.poll(async () => (await readingTimes(fleet, c)).length).toBeGreaterThan(5);

  // Stopping an agent has its readings stored, and strace kills the collector between two pages of that transaction.
  await lend(head, "/usr/bin/strace /usr/lib/*/libunwind*.so.*");
  const kill = `-P ${head.collector.data}/wakeherd.db-wal -e inject=pwrite64:signal=KILL:when=4`;
  const pid = await head.collector.pid();
  const traced = head.run(`strace -e trace=pwrite64 ${kill} -p ${pid}`);
  await expect.poll(() => head.exec(`grep TracerPid /proc/${pid}/status`)).toMatch(/[1-9]/);
  await c.agent.stop();
  const stoppedAt = Date.now();
  expect((await traced).stderr).toMatch(/pwrite64.* = \?\n\+\+\+ killed by SIGKILL/);

  await c.agent.start();
  await expect.poll(async () => (await spoolOf(b)).length).toBeGreaterThan(0);
  await throughout(6000, async () => expect(await head.collector.pid()).toBe(0));
  await c.agent.signal("KILL");
  const killedAt = Date.now();
  await expect.poll(() => c.agent.pid()).toBe(0);
  await c.agent.start();

  await restartCollector(fleet);
  expect((await regrouped(fleet, hosts)).aggregator.name).toBe("a");
  expect(await unevenSteps(fleet, [a, b])).toEqual([]);
  const times = async (from, to) => (await readingTimes(fleet, c)).filter((time) => time > from && time < to).length;
  await expect.poll(() => times(0, stoppedAt)).toBeGreaterThan(5);
  await expect.poll(() => times(stoppedAt, killedAt)).toBeGreaterThan(1);
  expect(await calledDead(fleet)).toEqual([]);
  expect(await audit(fleet, hosts)).toEqual(WHOLE);
});

test.concurrent("a domain regroups while the collector is stopped, which then adopts the successor and reports the dead", async (context) => {
  const { expect } = context;
  const { head, fleet, hosts } = await startStory(context, ["a", "b", "c", "d"]);
  const [a, ...survivors] = hosts;
  const [b, c, d] = survivors;
  await formDomain(fleet, hosts, [1, 3, 0.5, 2]);
  await expect.poll(async () => (await ask(fleet, "/domains"))[0].successors).toEqual(["c", "d", "b"]);

  await head.collector.stop();
  await a.cutPower();
  const links = () => c.exec("ss -Htn state established sport = :7413 | awk '{ print $4 }' | sort");
  // A member tries each of the successor's addresses in turn, so it may arrive by either family.
  const isLinked = ({ cards: [{ address, address6 }] }) =>
    links().then((text) => [address, address6].some((each) => text.includes(`${each}]`)));
  for (const member of [b, d]) await expect.poll(() => isLinked(member)).toBe(true);
  // The same connections last, for longer than a member waits for a beat.
  const regroupedLinks = await links();
  await throughout(9000, async () => expect(await links()).toBe(regroupedLinks));

  await restartCollector(fleet);
  expect((await regrouped(fleet, survivors)).aggregator.name).toBe("c");
  const elections = (await eventsOf(fleet, "election")).map(({ detail }) => detail);
  expect(elections).toMatchObject([
    { aggregator: "a" },
    { aggregator: "c", cause: expect.stringMatching(/out of reach/) },
  ]);
  await expect.poll(() => stateOf(fleet, a)).toBe("down");
  await expect.poll(() => ask(fleet, "/alerts")).toMatchObject([{ rule: "node-down", node: "a" }]);
  expect(await calledDead(fleet)).toEqual(["a"]);
  expect(await unevenSteps(fleet, survivors)).toEqual([]);
  expect(await audit(fleet, survivors)).toEqual(WHOLE);
});

test.concurrent("connected agents write nothing to disk", async (context) => {
  const { expect } = context;
  const { fleet, hosts } = await startStory(context, ["a", "b"]);
  await formDomain(fleet, hosts, [1, 2]);
  expect(await unevenSteps(fleet, hosts)).toEqual([]);
  // A file that came and went would still change its folder's time.
  const files = () => Promise.all(hosts.map((host) => host.exec(`find ${host.agent.data} -printf '%p %s %C@\n'`)));
  const before = await files();
  await throughout(30_000, async () => expect(await files()).toEqual(before));
  expect(await unevenSteps(fleet, hosts)).toEqual([]);
});
