import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { enclose } from "../../agent/envelope.ts";
import { liveProcess, parseProcessStat } from "../../agent/services/pid-file.ts";
import { firstLine, pidIn, scratchFolder, startNode, startProcess } from "./node.ts";

const UP = { state: "running", up: true };
const DOWN = { state: "failed", up: false };
const RESTART = { type: "restart", service: "app" };
/** It ends by itself once the test's folder is gone. */
const SERVE = "echo $$ >app.pid; while test -e services.json -o -e commands.ledger; do sleep 0.1; done";
const serving = (more = {}) => ({ services: { app: { pidFile: "app.pid", restart: ["sh", "-c", SERVE], ...more } } });

function writePidFile(folder, text, ageSeconds = 0) {
  const path = join(folder, "app.pid");
  writeFileSync(path, text);
  if (ageSeconds) utimesSync(path, new Date(), new Date(Date.now() - ageSeconds * 1000));
}

async function watching(text, ageSeconds) {
  const folder = scratchFolder();
  writePidFile(folder, text, ageSeconds);
  return startNode(serving(), folder);
}

describe("the state", () => {
  test.each(["pidwait", "polling"])("a death is pushed with no tick, by %s", async (way) => {
    if (way === "polling") vi.stubEnv("PATH", "/nowhere");
    onTestFinished(() => void vi.unstubAllEnvs());
    const child = startProcess("/bin/sleep", "600");
    const node = await watching(`${child.pid}\n`);
    expect(node.facts.app).toEqual(UP);
    child.kill("SIGKILL");
    await expect.poll(() => node.facts.app).toEqual(DOWN);
    expect(node.failures.services).toBe("app has failed");
    writePidFile(node.folder, `${startProcess("/bin/sleep", "600").pid}\n`);
    await expect.poll(() => node.facts.app).toEqual(UP);
  });

  test("a name with brackets and spaces ends at the last bracket", async () => {
    const rest = "1 1 1 0 -1 4194304 0 0 0 0 0 0 0 0 20 0 1 0 98765 0 0";
    expect(parseProcessStat(`1020 ((a b ) ( c d) ) R ${rest}`)).toEqual({ ended: false, startTicks: 98765 });
    expect(parseProcessStat(`1020 (a) R (b) Z ${rest}`).ended).toBe(true);
    const program = join(scratchFolder(), "a) Z (b");
    copyFileSync("/bin/sh", program);
    expect((await watching(`${startProcess(program, "-c", "read line").pid}\n`)).facts.app).toEqual(UP);
  });

  test("a zombie is not up", async () => {
    const pid = Number(await firstLine(startProcess("sh", "-c", "sleep 600 & echo $!; exec sleep 600")));
    const node = await watching(`${pid}\n`);
    process.kill(pid, "SIGKILL");
    await expect.poll(() => node.facts.app).toEqual(DOWN);
    expect(existsSync(`/proc/${pid}`)).toBe(true);
  });

  test("a process that began long after the file was written has only inherited the pid", async () => {
    expect((await watching(`${startProcess("sleep", "600").pid}\n`, 3600)).facts.app).toEqual(DOWN);
  });

  test("a known process stays known when the clock steps, also for the next agent", async () => {
    const first = await watching(`${startProcess("sleep", "600").pid}\n`);
    first.close();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_600_000 });
    onTestFinished(() => void vi.useRealTimers());
    expect((await startNode(serving(), first.folder)).facts.app).toEqual(UP);
  });

  test("after a boot, a service that ran before it has its start time", async () => {
    const folder = scratchFolder();
    const process = { pid: 1, writtenAt: 0, run: "another-boot/1/5" };
    writeFileSync(join(folder, "services.json"), enclose({ app: { process } }));
    expect((await startNode(serving(), folder)).facts.app).toEqual({ state: "starting" });
  });

  test.each(["PID", " PID \r\n", "\uFEFFPID\n", "PID\n/var/lib/postgresql\n5432\n"])("%j is a pid", async (form) => {
    expect((await watching(form.replace("PID", String(process.pid)))).facts.app).toEqual(UP);
  });

  test.each(["", "0\n", "-1\n", "1x\n", "99999999999\n"])("%j names no process", async (text) => {
    expect((await watching(text, 10)).facts.app).toEqual(DOWN);
  });

  test("a file that has only just been made is being written", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const folder = scratchFolder();
    writePidFile(folder, "", 0.001);
    const node = await startNode(serving(), folder);
    expect(node.facts.app).toEqual({ state: "starting" });
    vi.advanceTimersByTime(3000);
    await node.tick();
    expect(node.facts.app).toEqual(DOWN);
  });

  test("a service whose pid file is removed is up for as long as it lives", async () => {
    const child = startProcess("sleep", "600");
    const node = await watching(`${child.pid}\n`);
    rmSync(join(node.folder, "app.pid"));
    await node.tick();
    expect(node.facts.app).toEqual(UP);
    child.kill();
    await once(child, "exit");
    await expect.poll(() => node.facts.app).toEqual(DOWN);
  });

  test("a pid file that cannot be read gives no value, and no automatic restart", async () => {
    const folder = scratchFolder();
    mkdirSync(join(folder, "app.pid"));
    const node = await startNode(serving(), folder);
    expect(node.facts.app).toEqual({});
    expect(node.failures.services).toContain("EISDIR");
    expect(await node.send(RESTART)).toMatchObject({ status: "refused", reason: expect.stringContaining("not known") });
  });
});

describe("commands", () => {
  test("a restart command that stays in the foreground is the service, and outlives the agent", async () => {
    const node = await startNode(serving());
    expect(await node.send(RESTART)).toMatchObject({ status: "done" });
    expect(node.sent.app).toEqual(["failed", "starting", "running"]);
    const pid = pidIn(node.folder);
    expect(await node.send({ type: "start", service: "app" })).toMatchObject({ reason: "app is already running." });
    node.close();
    expect(liveProcess(pid)).toBeDefined();
  });

  test("a slow starter has its time, and is not started twice", async () => {
    const late = `(until test -e go -o ! -e commands.ledger; do sleep 0.02; done; exec sh -c '${SERVE}') &`;
    const node = await startNode(serving({ restart: ["sh", "-c", late] }));
    expect(await node.send(RESTART)).toMatchObject({ status: "done" });
    expect(await node.send(RESTART)).toMatchObject({ status: "refused", reason: expect.stringContaining("starting") });
    writeFileSync(join(node.folder, "go"), "");
    await expect.poll(() => node.sent.app).toEqual(["failed", "starting", "running"]);
  });

  test("the next agent gives a slow starter the rest of its time", async () => {
    const late = `touch begun; until test -e go -o ! -e commands.ledger; do sleep 0.02; done; ${SERVE}`;
    const config = serving({ restart: ["sh", "-c", late], startTime: "1h" });
    const first = await startNode(config);
    void first.send(RESTART);
    await expect.poll(() => existsSync(join(first.folder, "begun"))).toBe(true);
    first.close();
    const next = await startNode(config, first.folder);
    expect(await next.send(RESTART)).toMatchObject({ status: "refused", reason: expect.stringContaining("starting") });
    writeFileSync(join(next.folder, "go"), "");
    await expect.poll(() => next.facts.app).toEqual(UP);
    next.close();

    process.kill(pidIn(next.folder));
    const last = await startNode(config, first.folder);
    await expect.poll(() => last.facts.app).toEqual(DOWN);
  });

  test("a restart that leaves the same process running has failed", async () => {
    const folder = scratchFolder();
    writePidFile(folder, `${startProcess("sleep", "600").pid}\n`);
    const node = await startNode(serving({ restart: ["true"], startTime: "2s" }), folder);
    expect(await node.send(RESTART)).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("same process"),
    });
    expect(node.facts.app).toEqual(UP);
  });

  test("a stop that leaves the process running has failed, and does not hide its later death", async () => {
    const folder = scratchFolder();
    const child = startProcess("sleep", "600");
    writePidFile(folder, `${child.pid}\n`);
    const node = await startNode(serving({ stop: ["true"] }), folder);
    vi.useFakeTimers({ toFake: ["performance"] });
    const hurry = setInterval(() => vi.advanceTimersByTime(30_000), 10);
    onTestFinished(() => void (clearInterval(hurry), vi.useRealTimers()));
    expect(await node.send({ type: "stop", service: "app" })).toMatchObject({ status: "failed" });
    child.kill();
    await expect.poll(() => node.facts.app).toEqual(DOWN);
  });

  test.each([
    [["false"], "exited with status 1"],
    [["./nowhere"], "ENOENT"],
  ])("the restart command %j fails, and the service is down again at once", async (restart, words) => {
    const node = await startNode(serving({ restart }));
    expect(await node.send(RESTART)).toMatchObject({ status: "failed", reason: expect.stringContaining(words) });
    expect(node.facts.app).toEqual(DOWN);
  });

  test("a command that starts nothing leaves the service down after its start time", async () => {
    const node = await startNode(serving({ restart: ["sleep", "1"], startTime: "100ms" }));
    expect(await node.send(RESTART)).toMatchObject({ status: "failed", reason: expect.stringContaining("no new pid") });
    expect(node.facts.app).toEqual(DOWN);
  });

  test("a stop is remembered by the next agent, until somebody starts the service", async () => {
    const config = serving({ stop: ["sh", "-c", "kill $(cat app.pid)"] });
    const first = await startNode(config);
    await first.send(RESTART);
    expect(await first.send({ type: "stop", service: "app" }, { automatic: false })).toMatchObject({ status: "done" });
    await expect.poll(() => first.facts.app).toEqual({ state: "stopped" });
    expect(first.sent.app.slice(1)).not.toContain("failed");
    first.close();

    const next = await startNode(config, first.folder);
    expect(next.facts.app).toEqual({ state: "stopped" });
    for (const type of ["restart", "start", "stop"]) {
      expect(await next.send({ type, service: "app" })).toMatchObject({ status: "refused" });
    }
    const byHand = startProcess("sleep", "600");
    writePidFile(next.folder, `${byHand.pid}\n`);
    await expect.poll(() => next.facts.app).toEqual(UP);
    byHand.kill();
    await expect.poll(() => next.facts.app).toEqual(DOWN);
  });

  test.each(["{", '{"version":2,"services":{}}'])("the notes %s are not taken for having no stops", async (text) => {
    const folder = scratchFolder();
    writeFileSync(join(folder, "services.json"), text);
    (await startNode(serving(), folder)).close();
    const node = await startNode(serving(), folder);
    expect(node.facts.app).toEqual({ state: "stopped" });
    expect(await node.send(RESTART, { automatic: true })).toMatchObject({ status: "refused" });
    expect(readFileSync(join(folder, "services.json.unread"), "utf8")).toBe(text);
  });

  test("with the notes lost, a service that runs is still found dead when it dies", async () => {
    const folder = scratchFolder();
    const running = startProcess("sleep", "600");
    writePidFile(folder, `${running.pid}\n`);
    writeFileSync(join(folder, "services.json"), "{");
    const node = await startNode(serving(), folder);
    expect(node.facts.app).toEqual(UP);
    running.kill();
    await expect.poll(() => node.facts.app).toEqual(DOWN);
  });

  test("a stop that cannot be saved still holds for the next agent", async () => {
    const first = await startNode(serving({ stop: ["sh", "-c", "kill $(cat app.pid)"] }));
    await first.send(RESTART);
    mkdirSync(join(first.folder, "services.json.new"));
    expect(await first.send({ type: "stop", service: "app" })).toMatchObject({ status: "done" });
    first.close();
    expect((await startNode(serving(), first.folder)).facts.app).toEqual({ state: "stopped" });
  });

  test("a stop that fails does not hide a later death", async () => {
    const node = await startNode(serving({ stop: ["false"] }));
    await node.send(RESTART);
    expect(await node.send({ type: "stop", service: "app" })).toMatchObject({ status: "failed" });
    process.kill(pidIn(node.folder));
    await expect.poll(() => node.facts.app).toEqual(DOWN);
  });
});
