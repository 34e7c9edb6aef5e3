import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { parsePluginOutput } from "../../agent/checks/plugin/output.ts";
import { OwnFault } from "../../agent/checks/source.ts";
import { pluginSource } from "../../agent/checks/sources/plugin.ts";
import { installPath } from "../../shared/install.ts";
import { pidIn, scratchFolder } from "../services/node.ts";
import { isGone, tryOnce, valuesOf } from "./rig.ts";

const run = (script, more, folder = scratchFolder()) => tryOnce({ plugin: ["sh", "-c", script], ...more }, folder);

test.each([
  ["time=12ms;;;0 size=2KB up=99.5%", { time: 0.012, size: 2048, up: 99.5 }],
  ["'free space'=1GiB;@10:20;~:5 'it''s=x'=-1e3", { "free space": 2 ** 30, "it's=x": -1000 }],
  ["a=U;1;2 b=;1 c=many d=0", { a: NaN, b: NaN, c: NaN, d: 0 }],
  ["/=10MB;;;0;20  C: used=0,5 t=21°C rtt=5us", { "/": 10 * 2 ** 20, "C: used": 0.5, t: 21, rtt: 5e-6 }],
  ["", {}],
])("performance data %j", (data, values) => {
  expect(valuesOf(parsePluginOutput(`OK | ${data}\n`))).toEqual(values);
});

test("later lines hold more text, and after their bar only data", () => {
  const { text, metrics } = parsePluginOutput("DISK OK | a=1B\r\n/ is fine\r\n/home too | b=2c\r\nc=3s\r\n");
  expect(text).toBe("DISK OK\n/ is fine\n/home too");
  expect(metrics.map(({ name, type, unit }) => [name, type, unit])).toEqual([
    ["a", "gauge", "bytes"],
    ["b", "counter", ""],
    ["c", "gauge", "seconds"],
  ]);
});

test.each([
  ["echo fine", {}],
  ["echo 'so-so|a=1'; echo more; exit 1", { warning: "so-so" }],
  ["echo bad; exit 2", { problem: "bad" }],
  ["exit 2", { problem: "it printed no text" }],
  ["echo usage >&2; exit 3", { problem: "usage", inconclusive: true }],
  ["echo odd; exit 4", { problem: "the plugin exited with status 4: odd", inconclusive: true }],
  ["kill -SEGV $$", { problem: expect.stringContaining("killed by SIGSEGV"), inconclusive: true }],
  ["if then", { problem: expect.stringContaining("the plugin broke"), inconclusive: true }],
  ["yes", { problem: expect.stringContaining("over 4 MiB"), inconclusive: true }],
])("the verdict of `%s`", async (script, verdict) => {
  const { problem, warning, inconclusive } = await run(script);
  expect({ problem, warning, inconclusive }).toEqual(verdict);
});

test("a plugin that is not installed says nothing about its target", async () => {
  expect(await tryOnce({ plugin: ["./lost"] }, scratchFolder())).toMatchObject({ inconclusive: true });
});

test("long output is cut between values, and the agent's environment stays its own", async () => {
  vi.stubEnv("WAKEHERD_JOIN", "secret");
  const result = await run(`printf 'OK %s|' "$WAKEHERD_JOIN"; seq -f 'v%g=123456789' -s ' ' 20000`, {
    maxSeries: 8000,
  });
  vi.unstubAllEnvs();
  expect(result.text).toBe("OK");
  expect(new Set(Object.values(valuesOf(result)))).toEqual(new Set([123_456_789]));
});

test("a plugin that times out has failed", async () => {
  expect(await run("sleep 60", { timeout: "50ms" })).toEqual({ problem: "no answer within 50ms", inconclusive: false });
});

test.each([
  ["wait", (over) => over.abort()],
  ["exit", () => {}],
])("nothing is left of a plugin that ends in `%s`", async (last, giveUp) => {
  const folder = scratchFolder();
  const argv = ["sh", "-c", `trap '' TERM; sleep 100 & echo $! >new; mv new pid; ${last}`];
  const over = new AbortController();
  const asked = pluginSource({ argv, folder, keep: [], drop: [], maxSeries: 1 }).ask(over.signal);
  await expect.poll(() => pidIn(folder, "pid")).toBeGreaterThan(0);
  giveUp(over);
  await asked;
  await expect.poll(() => isGone(pidIn(folder, "pid"))).toBe(true);
});

/** Starts a host for each connection, as systemd does. */
async function hosted() {
  const folder = scratchFolder();
  const hosts = [];
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    hosts.push(spawn(process.execPath, [installPath("dist/plugin-host.js")], { stdio: [socket, socket, "inherit"] }));
    socket.destroy();
  });
  await once(server.listen(join(folder, "socket")), "listening");
  onTestFinished(() => {
    server.close();
    for (const host of hosts) host.kill("SIGKILL");
  });
  const source = (script, socket = "socket") =>
    pluginSource({ argv: ["sh", "-c", script], folder, keep: [], drop: [], maxSeries: 9 }, join(folder, socket));
  return { folder, hosts, source };
}

const never = new AbortController().signal;

test("plugins share one host, which ends each by itself and ends with the last check", async () => {
  const { folder, hosts, source } = await hosted();
  const [slow, quick] = [source("sleep 100 & echo $! >new; mv new pid; wait"), source("echo 'só|a=2KB'; exit 1")];
  const over = new AbortController();
  const asked = slow.ask(over.signal);
  expect(await quick.ask(never)).toMatchObject({ warning: "só", metrics: [{ name: "a", value: 2048 }] });
  await expect.poll(() => pidIn(folder, "pid")).toBeGreaterThan(0);
  over.abort();
  await asked;
  await expect.poll(() => isGone(pidIn(folder, "pid"))).toBe(true);
  slow.close();
  expect(await quick.ask(never)).toMatchObject({ warning: "só" });
  quick.close();
  await expect.poll(() => hosts.map(({ exitCode }) => exitCode)).toEqual([0]);
});

test("a host that is missing or dies says nothing about the target, and another takes its place", async () => {
  const { hosts, source } = await hosted();
  await expect(source("true", "lost").ask(never)).rejects.toThrow(OwnFault);
  await expect(source("kill -KILL $PPID").ask(never)).rejects.toThrow(OwnFault);
  expect(await source("echo fine").ask(never)).toMatchObject({ text: "fine" });
  expect(hosts).toHaveLength(2);
});
