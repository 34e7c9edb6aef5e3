import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { LoopbackFleet, until, wakeherd } from "../support/daemons.ts";

/** Counts its runs, and holds still (for a minute at most) while the file `hold` exists. */
const RESTART = `echo run >>starts
[ -e pid ] && kill "$(cat pid)"
for _ in $(seq 1200); do [ -e hold ] || break; sleep 0.05; done
sleep 120 >/dev/null 2>&1 &
echo $! >pid`;

const whenDead = (name, level, nodes) => ({
  name,
  level,
  select: { nodes },
  conditions: { all: [{ fact: "service.up", params: { name: "shop" }, operator: "equal", value: false }] },
  event: { type: "restart", params: { service: "shop" } },
});

let fleet;
const fileOf = (node, name) => join(fleet.folder, node, name);
const startsOn = (node) => readFileSync(fileOf(node, "starts"), "utf8").split("\n").length - 1;
const kill = (node) => process.kill(Number(readFileSync(fileOf(node, "pid"), "utf8")), "SIGKILL");
const run = (...args) => wakeherd([...args, "--data", fleet.data]);
const logOf = (nodes, rule) => fleet.api("/actions", { query: { nodes, rule } });

beforeAll(async () => {
  const rules = { "shop.json": [whenDead("mend", "act", "a"), whenDead("suggest", "advise", "b")] };
  fleet = await LoopbackFleet.start({ rules, config: { gate: { tries: { backoff: "100ms" } } } });
  const configOf = (node) => ({
    interval: "250ms",
    probes: ["services"],
    services: { shop: { pidFile: fileOf(node, "pid"), restart: ["sh", "-c", `cd ${node}\n${RESTART}`] } },
    commands: { greet: { run: ["echo", "hello; $HOME"] }, fail: { run: ["false"] } },
  });
  for (const node of ["a", "b"]) mkdirSync(join(fleet.folder, node));
  await fleet.api("/gate/pause", { body: {} });
  await fleet.join(["a", "b"], (node) => ({ config: configOf(node) }));
  const started = await fleet.cli("start", "a,b", "shop", "--force");
  if (started.some(({ outcome }) => outcome !== "succeeded")) throw new Error(JSON.stringify(started));
  await until("no alert is open", async () => (await fleet.api("/alerts")).length === 0);
  await fleet.cli("resume");
});

afterAll(async () => {
  await Promise.all(fleet.daemons.map((daemon) => daemon.stop("SIGKILL")));
  try {
    for (const node of ["a", "b"]) kill(node);
  } finally {
    await fleet.end();
  }
});

test("a rule restarts a service that was killed", async () => {
  const before = startsOn("a");
  kill("a");
  await expect.poll(async () => (await logOf("a", "mend")).at(-1)).toMatchObject({ outcome: "succeeded" });
  expect(startsOn("a")).toBe(before + 1);
  expect((await fleet.cli("actions", "a", "--limit", "1"))[0]).toMatchObject({
    rule: "mend",
    node: "a",
    action: "restart",
    facts: [{ fact: "service.up", value: false }],
  });
});

test("a collector that is killed mid-action neither repeats nor forgets it", async () => {
  const [before, logged] = [startsOn("a"), (await logOf("a", "mend")).length];
  writeFileSync(fileOf("a", "hold"), "");
  kill("a");
  await until("the restart has begun", () => startsOn("a") > before);
  await fleet.collector.stop("SIGKILL");
  rmSync(fileOf("a", "hold"));
  fleet.collector.start();
  await fleet.ready();

  await expect.poll(async () => (await logOf("a", "mend")).slice(logged)).toMatchObject([{ outcome: "succeeded" }]);
  expect(startsOn("a")).toBe(before + 1);
  await until("both nodes are back", async () => (await fleet.api("/nodes")).every(({ state }) => state === "up"));
});

test("a proposal waits for `approve`", async () => {
  const before = startsOn("b");
  kill("b");
  const { id } = await until("it is proposed", async () => (await fleet.api("/actions", { query: { open: true } }))[0]);
  expect(startsOn("b")).toBe(before);
  expect(await fleet.cli("approve", id)).toMatchObject([{ id, rule: "suggest", outcome: "succeeded" }]);
  expect(startsOn("b")).toBe(before + 1);
});

test("a named command prints its output, and its failure is the exit status", async () => {
  const greeted = await run("command", "a,b", "greet");
  expect(greeted).toMatchObject({ status: 0, stdout: expect.stringContaining("a: hello; $HOME\nb: hello; $HOME\n") });
  expect(await run("command", "a", "fail")).toMatchObject({ status: 1, stdout: expect.stringContaining("failed") });
});

test("a dry run changes nothing, and a refusal exits with 1", async () => {
  const before = startsOn("a");
  expect(await run("restart", "a", "shop", "--dry-run")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("would restart shop now"),
  });
  expect(await run("reboot", "a", "--dry-run")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("the collector runs on this machine"),
  });
  expect(startsOn("a")).toBe(before);
});

test("a silence shows in `gate` until it is ended, and one on a misspelt rule is refused", async () => {
  const { id } = await fleet.cli("silence", "b", "--rule", "suggest", "--reason", "new disk");
  expect((await run("gate")).stdout).toMatch(/covers b, rule suggest until .*: new disk/);
  await fleet.cli("silence", "--end", id);
  expect(await fleet.cli("silence", "--list")).toEqual([]);
  expect(await run("silence", "--rule", "sugest")).toMatchObject({
    status: 1,
    stderr: 'no rule is named "sugest"; did you mean "suggest"?\n',
  });
});

test.each([[["silence"]], [["reject"]], [["restart", "a[1", "shop"]], [["pause", "--for", "soon"]]])(
  "%j is wrong usage",
  async (args) => {
    expect((await run(...args)).status).toBe(2);
  },
);
