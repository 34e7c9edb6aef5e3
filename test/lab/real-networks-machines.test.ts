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
  spoolOf,
  WHOLE,
} from "./failover-rig.ts";
import { startStory, unevenSteps } from "./failover-story.ts";
import { LIBFAKETIME, OWN_CLOCK } from "./faketime.ts";
import { setLoad } from "./procfs.ts";
import { throughout } from "./wait.ts";

// These mostly wait, so they run together, each in a lab of its own.

const HOUR = 3600;

const setClock = (host, seconds) =>
  host.exec(`echo ${seconds < 0 ? "" : "+"}${seconds} >/etc/next; mv /etc/next /etc/faketimerc`);

async function withClock(host, seconds) {
  await lend(host, LIBFAKETIME);
  await setClock(host, seconds);
  return { environment: OWN_CLOCK };
}

async function latest(fleet, fact, { name }) {
  return (await ask(fleet, `/query?fact=${fact}&nodes=${name}&since=30s`))[0]?.points.at(-1)?.[1];
}

test.concurrent("agents whose clocks are wrong or stepped join, serve and keep their history, and the skew is a fact", async (context) => {
  const { expect } = context;
  const { fleet, hosts } = await startStory(context, ["epoch", "behind", "ahead"]);
  const [epoch, behind, ahead] = hosts;
  const skews = new Map([
    [epoch, 10 - Math.floor(Date.now() / 1000)],
    [behind, -600],
    [ahead, 16 * HOUR],
  ]);
  const skewsAreFacts = async () => {
    for (const [host, skew] of skews)
      await expect.poll(() => latest(fleet, "clock.skewSeconds", host)).toBeCloseTo(skew, -1);
  };
  for (const [host, skew] of skews) await fleet.join([host], await withClock(host, skew));
  expect((await regrouped(fleet, hosts)).aggregator.name).toBe("epoch");
  await skewsAreFacts();

  skews.set(epoch, 0).set(behind, HOUR).set(ahead, -HOUR);
  for (const [host, skew] of skews) await setClock(host, skew);
  await skewsAreFacts();

  expect(await calledDead(fleet)).toEqual([]);
  expect(await eventsOf(fleet, "election")).toHaveLength(1);
  expect(await unevenSteps(fleet, hosts)).toEqual([]);
  expect(await audit(fleet, hosts)).toEqual(WHOLE);
});

test.concurrent("the collector's clock steps an hour each way and to 1970, and it goes on hearing and judging", async (context) => {
  const { expect } = context;
  const { lab, head, fleet, hosts } = await startStory(context, ["a", "b", "c"], (host) => withClock(host, 0));
  const [a, b, c] = hosts;
  await formDomain(fleet, hosts, [1, 2, 3]);

  for (const seconds of [HOUR, -HOUR, HOUR - Math.floor(Date.now() / 1000)]) {
    await setClock(head, seconds);
    await expect.poll(() => latest(fleet, "clock.skewSeconds", b)).toBeCloseTo(-seconds, -1);
    await regrouped(fleet, hosts);
  }
  expect(await calledDead(fleet)).toEqual([]);
  expect(await eventsOf(fleet, "election")).toHaveLength(1);

  await lab.network.pullCable(a);
  await regrouped(fleet, [b, c]);
  await expect.poll(() => ask(fleet, "/alerts")).toMatchObject([{ rule: "node-down", node: "a", state: "firing" }]);
  expect(await calledDead(fleet)).toEqual(["a"]);
  expect(await audit(fleet, [b, c])).toEqual(WHOLE);
});

test.concurrent("while the collector's disk is full the view, rules and failover go on, and then history is whole", async (context) => {
  const { expect } = context;
  const busy = {
    name: "busy",
    level: "warn",
    conditions: { all: [{ fact: "load.one", operator: "greaterThan", value: 50 }] },
    event: { type: "notify" },
  };
  const { head, fleet, hosts } = await startStory(context, ["a", "b", "c"], async (host) => {
    await host.exec(
      `mkdir -m 700 ${host.collector.data}; mount -t tmpfs -o size=16m,mode=700 small ${host.collector.data}`,
    );
    return { rules: { "busy.json": busy } };
  });
  const [a, b, c] = hosts;
  await formDomain(fleet, hosts, [1, 2, 3]);
  await expect.poll(async () => (await ask(fleet, "/domains"))[0].successors).toEqual(["b", "c"]);
  const { token } = await fleet.cli("api-token", "create", "viewer");
  const view = (path) =>
    head.exec(["curl", "-sS", "--fail-with-body", "--oauth2-bearer", token, `http://127.0.0.1:7411${path}`]);
  const nodes = async () => JSON.parse(await view("/api/nodes"));
  const pid = await head.collector.pid();

  const filler = `${head.collector.data}/filler`;
  expect((await head.run(`cat /dev/zero >${filler}`)).stderr).toMatch(/No space left/);
  // A failover ends the members' sessions, so their readings are due on disk.
  const lastShown = (await readingTimes(fleet, a)).at(-1);
  await a.agent.signal("KILL");
  await expect.poll(() => head.collector.log()).toMatch(/cannot write to the database/);
  await expect.poll(nodes).toMatchObject([{ state: "silent" }, { state: "up", role: "aggregator" }, { state: "up" }]);
  await setLoad(c, 60);
  await expect
    .poll(() => ask(fleet, "/alerts"))
    .toContainEqual(expect.objectContaining({ rule: "busy", node: "c", state: "firing" }));
  expect(await view("/")).toMatch(/<html/);
  await throughout(8000, async () => expect(await spoolOf(c)).not.toEqual([]));

  await head.exec(["rm", filler]);
  await expect.poll(() => head.collector.log()).toMatch(/can be written again/);
  expect(await unevenSteps(fleet, [b, c])).toEqual([]);
  expect((await eventsOf(fleet, "election")).map(({ detail }) => detail.aggregator)).toEqual(["a", "b"]);
  // The killed agent cannot replay, so the collector has the only copy of its last readings.
  await expect.poll(() => readingTimes(fleet, a), { timeout: 10_000 }).toContain(lastShown);
  expect(await head.collector.pid()).toBe(pid);
  expect(await audit(fleet, hosts)).toEqual(WHOLE);
});
