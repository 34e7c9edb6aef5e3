import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { startDemo } from "./running-demo.ts";

const outcomes = async ({ ask }) =>
  (await ask("/actions")).filter(({ rule }) => rule === "sample-down").map(({ outcome }) => outcome);

/** Waits until the collector has seen the sample service pass its check. */
const seenWell = ({ ask }) =>
  expect.poll(async () => (await ask("/query", { fact: "check.up" }))[0]?.points.at(-1)[1]).toBe(1);

test("five nodes in two domains run, a killed service is restarted, and kill -9 of the demo leaves nothing", async () => {
  const demo = startDemo("--json");
  const fleet = await demo.ready();
  const nodes = await fleet.ask("/nodes");
  expect(nodes.map(({ name, domain, role, state }) => `${name} ${domain} ${role} ${state}`).sort()).toEqual([
    "lab1 lab aggregator up",
    "lab2 lab member up",
    "lab3 lab member up",
    "rack1 rack aggregator up",
    "rack2 rack member up",
  ]);
  expect((await fetch(fleet.url)).status).toBe(200);
  await expect.poll(async () => (await fleet.ask("/query", { fact: "cpu.busyPercent" })).length).toBe(5);

  await seenWell(fleet);
  const first = fleet.samplePid();
  process.kill(first);
  await expect.poll(() => outcomes(fleet)).toEqual(["succeeded"]);
  expect(fleet.samplePid()).not.toBe(first);
  expect(demo.processes()).toContain(String(fleet.samplePid()));

  // Frozen processes cannot leave by themselves.
  process.kill(fleet.samplePid(), "SIGSTOP");
  process.kill(fleet.nodes[1].pid, "SIGSTOP");
  demo.signalGroup("SIGKILL");
  await expect.poll(() => demo.leftovers()).toEqual([]);
});

test("a frozen service is replaced, and SIGTERM leaves nothing", async () => {
  const demo = startDemo("--json", "--nodes", "1");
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
    expect(execFileSync("/bin/sh", ["-c", command], { encoding: "utf8" })).toMatch(/lab1 +lab +aggregator +up/);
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
