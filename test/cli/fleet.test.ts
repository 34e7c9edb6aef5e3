import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openCore } from "../support/core.ts";
import { BIN, LoopbackFleet, until, wakeherd } from "../support/daemons.ts";

const always = { all: [{ fact: "uptime.seconds", operator: "greaterThan", value: 0 }] };
const failing = (fact) => ({ all: [{ fact, operator: "equal", value: false }] });
const notify = { type: "notify" };
const rules = {
  "all.json": [
    { name: "dead", level: "alarm", conditions: failing("service.up"), event: notify },
    { name: "unreachable", conditions: failing("check.up"), event: notify },
    {
      name: "greet",
      level: "advise",
      select: { nodes: "a" },
      conditions: always,
      event: { type: "run", params: { command: "hello" } },
    },
  ],
};
const common = { commands: { hello: { run: ["echo", "hello\u001B[2J\u009B"] } }, periods: { processes: "1s" } };

let fleet;
let remote;
const run = (...args) => wakeherd([...args, "--data", fleet.data]);

beforeAll(async () => {
  fleet = await LoopbackFleet.start({ rules });
  const services = { web: { pidFile: "web.pid", restart: ["true"], startTime: "1s" } };
  const checks = { site: { tcp: `${fleet.network}.200:9`, service: "web", every: "1s" } };
  await fleet.join(["a"], { domain: "lab", config: { ...common, labels: { room: "서버실", state: "odd" } } });
  await fleet.join(["b"], { domain: "rack", config: { ...common, services, checks } });
  const { token } = await fleet.api("/api-tokens", { body: { name: "cli" } });
  remote = {
    WAKEHERD_API_TOKEN: token,
    WAKEHERD_URL: new URL((await fleet.api("/login-links", { body: {} })).url).origin,
  };
});
afterAll(() => fleet.end());

function follow(args, env = {}, format = "--json-lines") {
  const child = spawn(process.execPath, [BIN, "events", "--follow", format, ...args], {
    env: { ...process.env, ...env },
  });
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (seen[name] += text));
  onTestFinished(() => void child.kill("SIGKILL"));
  const ids = () =>
    seen.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line).id);
  return { child, seen, ids, exited: once(child, "close").then(([status]) => status) };
}

test("nodes are searched, given facts as columns, sorted and grouped", async () => {
  await expect
    .poll(async () => (await run("nodes", "--fact", "memory,memory.totalBytes", "--group", "room")).stdout)
    .toMatch(
      /^NAME +DOMAIN +ROLE +STATE +MEMORY +memory.totalBytes +NOTE\n\nroom 서버실: 1 of 1 up.*\na +lab .* [\d.]+% +[\d.,]+ .iB.*\n\nno room: .*\nb /,
    );
  expect((await run("nodes", "--names", "--sort", "domain", "--reverse")).stdout).toBe("b\na\n");
  await expect
    .poll(() => fleet.cli("top", "--search", "memory>0 domain!=lab"))
    .toMatchObject([{ name: "b", facts: { "memory.usedPercent": { value: expect.any(Number) } } }]);
  expect(await run("nodes", "--sort", "cpu.busyPercnt")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("cpu.busyPercent"),
  });
});

test("an action takes a selection, asks a script nothing, and prints a node's output as text", async () => {
  const both = await run("command", "--search", "state!=off", "hello");
  expect(both).toMatchObject({ status: 0, stdout: expect.stringContaining("a: hello [2J \nb: hello [2J \n") });
  const { stdout } = await run("command", "a,b", "hello", "--label", "state=odd", "--json");
  expect(JSON.parse(stdout)).toMatchObject([{ node: "a", outcome: "succeeded", output: "hello\u001B[2J\u009B\n" }]);
  expect(stdout.trimEnd()).not.toMatch(/\p{Cc}/u);
});

test("an action takes its nodes as several words", async () => {
  expect(await fleet.cli("cordon", "a", "b", "--dry-run")).toMatchObject([{ node: "a" }, { node: "b" }]);
});

test("a selection that is missing, empty or finds nothing acts on no node", async () => {
  const before = await fleet.api("/actions");
  const tries = [["hello"], ["hello", "--search", " "], ["hello", "--domain", "la"]].map((args) =>
    run("command", ...args),
  );
  expect((await Promise.all(tries)).map(({ status }) => status)).toEqual([2, 2, 1]);
  expect((await fleet.api("/actions")).filter(({ rule }) => !rule)).toEqual(before.filter(({ rule }) => !rule));
});

test("alerts stand under their cause, while JSON has one entry for each", async () => {
  await until(
    "all have fired",
    async () => (await fleet.api("/alerts")).filter(({ state }) => state === "firing").length === 3,
  );
  await fleet.api("/acks", { body: { rule: "dead", comment: "mine" } });
  expect((await run("alerts")).stdout).toMatch(
    /\ndead +b +alarm +firing .*\[acknowledged by local: mine\]\n└ unreachable +b /,
  );
  expect((await fleet.cli("alerts", "--domain", "rack")).map(({ rule }) => rule).sort()).toEqual([
    "dead",
    "unreachable",
  ]);
  const [{ id }] = await fleet.api("/actions?open=true");
  expect(await fleet.cli("approve", id, "--dry-run")).toMatchObject([
    { node: "a", reason: expect.stringMatching(/^would run/) },
  ]);
  expect(await fleet.api("/actions?open=true")).toMatchObject([{ id, outcome: "proposed" }]);
});

test("a silence by search covers the nodes that match now, and one alert can be acknowledged by its key", async () => {
  expect(await fleet.cli("silence", "--search", "service.up=false", "--rule", "greet")).toMatchObject({ nodes: ["b"] });
  const { key } = (await fleet.api("/alerts")).find(({ rule }) => rule === "greet");
  expect(await fleet.cli("ack", "--key", key)).toMatchObject([{ key }]);
});

test("a node's details, processes and forecast come from another host too", async () => {
  const ask = async (...args) => (await wakeherd(["node", ...args], { env: { ...process.env, ...remote } })).stdout;
  await until(
    "processes are known",
    async () => (await fleet.api("/readings?node=b"))["process.memoryBytes"]?.length > 1,
  );
  await expect
    .poll(() => ask("show", "b"))
    .toMatch(/\nalert +dead firing.*\nmemory used +[\d.]+%\n.*\nservices +web failed\n/s);
  const sizes = JSON.parse(await ask("processes", "b", "--sort", "memory", "--json")).map(
    ({ memoryBytes }) => memoryBytes,
  );
  expect(sizes.length).toBeGreaterThan(1);
  expect(sizes).toEqual(sizes.toSorted((a, b) => b - a));
  const { forecast, points } = JSON.parse(await ask("forecast", "b", "--json"));
  expect(forecast).toBeGreaterThanOrEqual(Math.min(...points.map(([, value]) => value)) - 1e-9);
  expect(forecast).toBeLessThanOrEqual(Math.max(...points.map(([, value]) => value)) + 1e-9);
});

test("following ends when its token is revoked, quietly when its reader leaves, and with whole JSON", async () => {
  const [far, near] = [follow([], remote, "--json"), follow(["--data", fleet.data])];
  const interrupted = follow(["--data", fleet.data], {}, "--json");
  await until("all have begun", () => [far, near, interrupted].every(({ seen }) => seen.stdout));
  await fleet.api("/gate/pause", { body: { reason: "for the follower" } });
  await expect.poll(() => far.seen.stdout).toContain("for the follower");
  near.child.stdout.destroy();
  interrupted.child.kill("SIGINT");
  await fleet.api("/api-tokens/cli", { method: "DELETE" });
  await fleet.api("/gate/resume", { body: {} });
  expect([await far.exited, await near.exited]).toEqual([1, 0]);
  expect([far.seen.stderr, near.seen.stderr]).toEqual([expect.stringContaining("token"), ""]);
  await interrupted.exited;
  expect(interrupted.child.signalCode).toBe("SIGINT");
  for (const { seen } of [far, interrupted]) expect(JSON.parse(seen.stdout)[0]).toHaveProperty("message");
});

test("following loses and repeats no event through a restart and a burst of several pages", async () => {
  const follower = follow(["--data", fleet.data, "--search", "marked"]);
  const record = (count) => fleet.api("/gate/pause", { body: { reason: `marked ${count}` } });
  await record(0);
  await expect.poll(follower.ids).toHaveLength(1);
  await record(1);
  await expect.poll(follower.ids).toHaveLength(2);
  // A stopped follower comes back only after the events, and has to fetch them all.
  await fleet.collector.stop();
  await expect.poll(() => follower.seen.stderr).toMatch(/^Disconnected: /m);
  follower.child.kill("SIGSTOP");
  // Through the API, each would wait for the disk.
  const { events, database } = openCore(join(fleet.data, "wakeherd.db"));
  for (let count = 2; count < 1050; count++) events.record({ kind: "gate", message: `marked ${count}` });
  database.close();
  fleet.collector.start();
  await fleet.ready();
  follower.child.kill("SIGCONT");
  await record(1050);
  const logged = (await fleet.cli("events", "--search", "marked", "--limit", "5000")).map(({ id }) => id);
  expect(new Set(logged).size).toBe(1051);
  await expect.poll(follower.ids).toEqual(logged);
  expect(follower.seen.stderr).toContain("Connected again");
});
