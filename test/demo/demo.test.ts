import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { startDemo } from "./running-demo.ts";

const outcomes = async ({ ask }) =>
  (await ask("/actions")).filter(({ rule }) => rule === "sample-down").map(({ outcome }) => outcome);

/** Waits until the collector has seen the sample service pass its check. */
const seenWell = ({ ask }) =>
  expect.poll(async () => (await ask("/query", { fact: "check.up" }))[0]?.points.at(-1)[1]).toBe(1);

test(
  "the story plays through the product's own paths, a user's orders touch only processes, and kill -9 leaves nothing",
  { timeout: 240_000 },
  async () => {
    const demo = startDemo("--json", "--nodes", "5");
    const fleet = await demo.ready();
    const first = fleet.samplePid();
    const pidOf = (name) => fleet.nodes.find((node) => node.name === name).pid;
    const log = async () =>
      (await fleet.ask("/actions")).map(({ action, node, outcome }) => `${action} ${node} ${outcome}`);
    expect(fleet.nodes.map(({ name, domain }) => `${name} ${domain}`)).toEqual([
      "web1 rack",
      "db1 rack",
      "pc1 lab",
      "pc2 lab",
      "web2 rack",
    ]);
    expect((await fetch(fleet.url)).status).toBe(200);
    await expect
      .poll(async () => (await fleet.ask("/nodes/db1")).inventory)
      .toMatchObject({ hostname: "db1", cpu: { cores: 16 }, memoryBytes: 128 * 2 ** 30 });

    // A reboot is ordered below, so first: no agent could find this machine's systemctl.
    const path = /(?:^|\0)PATH=([^\0]*)/.exec(readFileSync(`/proc/${pidOf("db1")}/environ`, "utf8"))[1];
    expect(path).toMatch(/^[^:]*\/no-programs$/);

    const scenes = ["restart web2 succeeded", "run db1 proposed", "shutdown pc2 succeeded", "wake pc2 succeeded"];
    await expect.poll(log, { timeout: 150_000, interval: 250 }).toEqual(expect.arrayContaining(scenes));
    expect(fleet.samplePid()).not.toBe(first);
    expect(demo.processes()).not.toContain(String(pidOf("pc2")));
    expect(demo.processes()).toContain(String(pidOf("pc1")));
    await expect.poll(async () => (await fleet.ask("/domains")).at(-1).aggregator).toMatch(/db1|web2/);
    await expect.poll(async () => (await fleet.ask("/energy")).total.savedKWh).toBeGreaterThan(0);

    const proposal = (await fleet.ask("/actions")).find(({ outcome }) => outcome === "proposed");
    await fleet.post("/actions/approve", { ids: [proposal.id] });
    await expect.poll(log).toContain("run db1 succeeded");
    await fleet.post("/actions", { nodes: "db1,web2", action: { type: "reboot" }, force: true });
    await expect.poll(log).toEqual(expect.arrayContaining(["reboot db1 succeeded", "reboot web2 refused"]));
    expect(demo.processes()).not.toContain(String(pidOf("db1")));

    // Frozen processes cannot leave by themselves.
    process.kill(fleet.samplePid(), "SIGSTOP");
    process.kill(pidOf("pc1"), "SIGSTOP");
    demo.signalGroup("SIGKILL");
    await expect.poll(() => demo.leftovers()).toEqual([]);
  },
);

test("a frozen service is replaced, and SIGTERM leaves nothing", async () => {
  const demo = startDemo("--json", "--nodes", "1", "--no-story");
  const fleet = await demo.ready();
  await seenWell(fleet);
  const frozen = fleet.samplePid();
  process.kill(frozen, "SIGSTOP");
  await expect.poll(() => outcomes(fleet)).toEqual(["succeeded"]);
  expect(demo.processes()).not.toContain(String(frozen));
  demo.child.kill("SIGTERM");
  expect(await demo.exited).toBe(0);
  await expect.poll(() => demo.leftovers()).toEqual([]);
});

test("two demos start at once with the view's port taken, their hints work, and Ctrl-C or a hang-up leaves nothing", async () => {
  // If this fails, something else has the port, which serves as well.
  const squatter = createServer().listen(7411, "127.0.0.1");
  await once(squatter, "listening").catch(() => {});
  onTestFinished(() => void squatter.close());

  const demos = [startDemo("--nodes", "1"), startDemo("--nodes", "1")];
  for (const demo of demos) {
    await demo.printed(/Ctrl-C/);
    const [url] = await demo.printed(/http:\S+#login=\S+/);
    expect(new URL(url).port).not.toBe("7411");
    expect((await fetch(url)).status).toBe(200);
    const [command] = await demo.printed(/node \S+ nodes --data .*/);
    expect(execFileSync("/bin/sh", ["-c", command], { encoding: "utf8" })).toMatch(/web1 +rack +aggregator +up/);
  }
  demos[0].signalGroup("SIGINT");
  demos[1].child.kill("SIGHUP");
  expect(await Promise.all(demos.map(({ exited }) => exited))).toEqual([0, "SIGHUP"]);
  await expect.poll(() => demos.flatMap((demo) => demo.leftovers())).toEqual([]);
});

test("Ctrl-C while it starts leaves nothing", async () => {
  const demo = startDemo();
  await expect.poll(() => demo.processes().length, { interval: 5 }).toBeGreaterThan(3);
  demo.child.kill("SIGINT");
  expect(await demo.exited).toBe(0);
  await expect.poll(() => demo.leftovers()).toEqual([]);
});

test.each(["0", "101", "many"])("--nodes %s is wrong usage", async (count) => {
  expect(await startDemo("--nodes", count).exited).toBe(2);
});
