import { test } from "vitest";
import { CHECKOUT } from "./daemon.ts";
import { ask, audit, readingTimes, replayed, spoolOf, stateOf, WHOLE } from "./failover-rig.ts";
import { startStory } from "./failover-story.ts";

const rulesOpen = async (fleet) => (await ask(fleet, "/alerts")).map(({ rule }) => rule);

test.concurrent("daemons start on full disks, say so, and store everything once there is room", async (context) => {
  const { expect } = context;
  const { head, fleet, hosts } = await startStory(context, ["a"], async (first, [second]) => {
    for (const [host, { data }] of [
      [first, first.collector],
      [second, second.agent],
    ]) {
      await host.exec(`mkdir -m 700 ${data}; mount -t tmpfs -o size=16m,mode=700 small ${data}`);
    }
    return {};
  });
  const [a] = hosts;
  await fleet.join(hosts);
  await expect.poll(() => readingTimes(fleet, a)).not.toEqual([]);
  await head.collector.stop();
  await expect.poll(() => spoolOf(a)).not.toEqual([]);
  await a.agent.stop();

  // SQLite gives up its index of the log at each start, and on a disk that root has overfilled never gets it back.
  await head.run(`cd ${head.collector.data}; rm -f wakeherd.db-shm; cat /dev/zero >filler`);
  await a.run(`cat /dev/zero >${a.agent.data}/filler`);
  await a.agent.start();
  await expect.poll(() => a.agent.log()).toMatch(/cannot write to the spool.*no space left/);
  const unspooledAt = Date.now();
  await head.collector.start();
  await expect.poll(() => rulesOpen(fleet)).toContain("wakeherd.cannot-store");
  await expect.poll(() => stateOf(fleet, a)).toBe("up");
  expect(await ask(fleet, "/events?kind=storage")).toMatchObject([{ message: expect.stringMatching(/disk is full/) }]);

  await head.exec(`rm ${head.collector.data}/filler`);
  await a.exec(`rm ${a.agent.data}/filler`);
  await expect.poll(() => rulesOpen(fleet)).not.toContain("wakeherd.cannot-store");
  await replayed(hosts);
  expect((await readingTimes(fleet, a)).filter((time) => Math.abs(time - unspooledAt) < 5000)).not.toEqual([]);
  expect(await rulesOpen(fleet)).not.toContain("readings-lost");
  expect(await fleet.cli("backup", "/tmp/a.backup")).toMatchObject({ nodes: 1 });
  expect(await audit(fleet, hosts)).toEqual(WHOLE);
});

const ZERO_EVENTS = `
  const { DatabaseSync } = require("@photostructure/sqlite"), fs = require("node:fs"), path = process.argv[1];
  const { rootpage } = new DatabaseSync(path).prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'events_by_node'").get();
  fs.writeSync(fs.openSync(path, "r+"), Buffer.alloc(4096), 0, 4096, (rootpage - 1) * 4096);`;

test.concurrent("a torn spool and a bad sector in the database are reported, and the rest is saved", async (context) => {
  const { expect } = context;
  const { head, fleet, hosts } = await startStory(context, ["a"]);
  const [a] = hosts;
  await fleet.join(hosts);
  await expect.poll(async () => (await readingTimes(fleet, a)).length).toBeGreaterThan(1);
  const [earliest] = await readingTimes(fleet, a);
  await head.collector.stop();
  await expect.poll(() => spoolOf(a)).not.toEqual([]);
  await a.agent.stop();
  await a.exec(`truncate -s -3 ${a.agent.data}/spool/${(await spoolOf(a)).at(-1)}`);
  await head.exec(["env", "-C", CHECKOUT, "node", "-e", ZERO_EVENTS, `${head.collector.data}/wakeherd.db`]);

  await Promise.all([head.collector.start(), a.agent.start()]);
  await expect.poll(() => rulesOpen(fleet)).toContain("wakeherd.database-damaged");
  await expect.poll(() => stateOf(fleet, a)).toBe("up");
  await expect.poll(() => a.agent.log()).toMatch(/\.seg is damaged/);

  await head.collector.stop();
  expect(await fleet.cli("backup", "/tmp/a.backup", "--salvage")).toMatchObject({ nodes: 1, lossIn: [] });
  await fleet.cli("restore", "/tmp/a.backup", "--force");
  await head.collector.start();
  await expect.poll(() => ask(fleet, "/nodes/a").then(({ state }) => state)).toBe("up");
  await replayed(hosts);
  await expect.poll(() => ask(fleet, "/query?fact=agent.droppedFrames&since=1h").then(lastValue)).toBeGreaterThan(0);
  expect(await rulesOpen(fleet)).not.toContain("wakeherd.database-damaged");
  expect(await readingTimes(fleet, a)).toContain(earliest);
});

const lastValue = ([{ points }]) => points.at(-1)[1];
