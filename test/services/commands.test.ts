import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Executor } from "../../agent/effectors/executor.ts";
import { Ledger, LEDGER_SLOTS } from "../../agent/effectors/ledger.ts";
import { intentOfJobs } from "../../agent/effectors/shutdown-intent.ts";
import { heldPackageLock } from "../../agent/effectors/upgrade-lock.ts";
import { liveProcess } from "../../agent/services/pid-file.ts";
import { firstLine, pidIn, quietLog, scratchFolder, startNode, startProcess } from "./node.ts";

const RUN = { type: "run", command: "job" };
const job = (script, more = {}) => ({ commands: { job: { run: ["sh", "-c", script], ...more } } });
const says = (status, words) => ({ status, reason: expect.stringContaining(words) });

describe("named commands", () => {
  test("arguments reach the program as written, and the agent's secrets do not", async () => {
    vi.stubEnv("WAKEHERD_JOIN", "secret");
    onTestFinished(() => void vi.unstubAllEnvs());
    const node = await startNode({
      commands: { job: { run: ["echo", "$HOME; id", "*"] }, env: { run: ["printenv", "WAKEHERD_JOIN"] } },
    });
    expect(await node.send(RUN)).toMatchObject({ status: "done", output: "$HOME; id *\n" });
    expect(await node.send({ type: "run", command: "env" })).toMatchObject({ status: "failed", output: "" });
  });

  test.each(["yes | head -c 20000000", "head -c 100000 /dev/zero"])("only the end of `%s` is kept", async (flood) => {
    const node = await startNode(job(`${flood}; echo the end; exit 7`));
    const result = await node.send(RUN, { key: "k" });
    expect(result).toMatchObject({ ...says("failed", "status 7"), output: expect.stringMatching(/the end\n$/) });
    expect(result.output.length).toBeLessThanOrEqual(2048);
    node.close();
    expect(await (await startNode(job("true"), node.folder)).send(RUN, { key: "k" })).toEqual(result);
  });

  test("the timeout kills the whole process group", async () => {
    const node = await startNode(job("trap '' TERM; sleep 600 & echo $! >app.pid; wait", { timeout: "1s" }));
    const first = node.send(RUN);
    expect(await node.send(RUN)).toMatchObject(says("refused", "still under way"));
    expect(await first).toMatchObject(says("failed", "timeout of 1s"));
    await expect.poll(() => liveProcess(pidIn(node.folder))).toBeUndefined();
  });

  test.each([
    [{ type: "run", command: "constructor" }, 'no command "constructor"'],
    [{ type: "restart", service: "job" }, 'no service "job"'],
    [{ type: "stop", service: "app" }, 'no "stop" command'],
    [{ type: "reboot" }, "allowReboot"],
  ])("%j is refused, even to a person", async (action, words) => {
    // With no program to be found, a fault in the guard could still do nothing to this machine.
    vi.stubEnv("PATH", "/nowhere");
    onTestFinished(() => void vi.unstubAllEnvs());
    const node = await startNode({ ...job("true"), services: { app: { pidFile: "app.pid", restart: ["true"] } } });
    expect(await node.send(action, { automatic: false })).toMatchObject(says("refused", words));
  });

  test("an agent that was started by hand runs nothing meant for another account", async () => {
    const node = await startNode(job("true", { user: "somebody-else" }));
    expect(await node.send(RUN)).toMatchObject(says("failed", "only the root effector"));
  });

  test("when the effector's socket is missing, the agent does not act in its place", async () => {
    const folder = scratchFolder();
    vi.stubEnv("WAKEHERD_EFFECTOR", join(folder, "effector.sock"));
    onTestFinished(() => void vi.unstubAllEnvs());
    const node = await startNode(job("touch ran"), folder);
    expect(await node.send(RUN)).toMatchObject(says("failed", "No answer from the root effector"));
    expect(existsSync(join(folder, "ran"))).toBe(false);
  });
});

describe("at most once", () => {
  test("a command that the agent's end interrupts has failed, and is not run again", async () => {
    const config = job("echo $$ >>app.pid; exec sleep 600");
    const first = await startNode(config);
    void first.send(RUN, { key: "k" });
    await expect.poll(() => pidIn(first.folder)).toBeGreaterThan(0);
    first.close();
    const next = await startNode(config, first.folder);
    expect(await next.send(RUN, { key: "k" })).toMatchObject(says("failed", "may or may not"));
    expect(readFileSync(join(first.folder, "app.pid"), "utf8")).toMatch(/^\d+\n$/);
    await expect.poll(() => liveProcess(pidIn(first.folder))).toBeUndefined();
  });

  test("no order of repeats, late arrivals and crashes runs a key twice or changes its answer", async () => {
    const path = join(scratchFolder(), "ledger");
    const step = fc.tuple(fc.constantFrom("send", "send", "late", "finish", "crash"), fc.nat(2));
    let round = 0;
    const property = fc.asyncProperty(fc.array(step, { maxLength: 25, size: "max" }), async (steps) => {
      const [runs, answers, finishers] = [[], new Map(), new Map()];
      const perform = ({ key }) => new Promise((resolve) => runs.push(key) && finishers.set(key, resolve));
      const reply = (result) => {
        expect(result).toEqual(answers.get(result.key) ?? result);
        if (result.status !== "running") answers.set(result.key, result);
      };
      let executor = new Executor(path, perform, quietLog);
      round++;
      for (const [what, number] of steps) {
        const key = `${round}/${number}`;
        if (what === "finish") finishers.get(key)?.({ status: "done", reason: "Done.", output: key });
        else if (what !== "crash") executor.execute({ key, action: RUN, automatic: true }, what === "late", reply);
        else {
          executor.close();
          executor = new Executor(path, perform, quietLog);
        }
        await new Promise(setImmediate);
      }
      executor.close();
      expect(new Set(runs).size).toBe(runs.length);
      for (const [key, { status }] of answers) expect(runs.includes(key)).toBe(status !== "expired");
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test("the ledger keeps its size and its latest entries, and a torn entry costs no other", () => {
    const path = join(scratchFolder(), "ledger");
    const ledger = new Ledger(path);
    const { size } = statSync(path);
    const result = (number) => ({ key: `k${number}`, status: "done", reason: "", output: "" });
    for (let number = 0; number < LEDGER_SLOTS + 10; number++) ledger.record(result(number));
    ledger.close();
    writeFileSync(path, readFileSync(path, "utf8").replace('"k21"', '"k11"').replace('"k20","st', "torn here"));
    const reopened = new Ledger(path);
    onTestFinished(() => reopened.close());
    expect([9, 11, 20, 21, LEDGER_SLOTS + 9].map((number) => reopened.get(`k${number}`))).toEqual([
      undefined,
      result(11),
      undefined,
      undefined,
      result(LEDGER_SLOTS + 9),
    ]);
    expect([statSync(path).size, reopened.damaged]).toEqual([size, 2]);
  });

  test("nothing runs without a ledger, and commands resume with it", async () => {
    const folder = scratchFolder();
    mkdirSync(join(folder, "commands.ledger"));
    const node = await startNode(job("touch ran"), folder);
    const failure = await node.send(RUN, { key: "k" });
    expect(failure).toMatchObject(says("failed", "ledger"));
    rmSync(join(folder, "commands.ledger"), { recursive: true });
    expect(await node.send(RUN, { key: "k" })).toEqual(failure);
    expect(existsSync(join(folder, "ran"))).toBe(false);
    expect(await node.send(RUN)).toMatchObject({ status: "done" });
  });

  test("a ledger of a later version is left as it is", async () => {
    const folder = scratchFolder();
    const later = '{"version":2}'.padEnd(4096);
    writeFileSync(join(folder, "commands.ledger"), later);
    expect(await (await startNode(job("true"), folder)).send(RUN)).toMatchObject(says("failed", "newer Wakeherd"));
    expect(readFileSync(join(folder, "commands.ledger"), "utf8")).toBe(later);
  });
});

test("a package manager's lock counts while it is held for writing, and its pid file while it lives", async () => {
  const folder = scratchFolder();
  const [lock, other, pidFile] = ["lock", "other", "lock.pid"].map((name) => join(folder, name));
  const held = () => heldPackageLock({ locked: [join(folder, "absent"), lock], pidFiles: [pidFile] });
  const holding = async (mode, path) => {
    const child = startProcess("flock", mode, "--no-fork", path, "sh", "-c", "echo held; read line");
    await firstLine(child);
    return () => once(child.stdin.end() && child, "exit");
  };
  await holding("--exclusive", other);
  const endQuery = await holding("--shared", lock);
  expect(held()).toBeUndefined();
  await endQuery();
  const endUpgrade = await holding("--exclusive", lock);
  expect(held()).toBe(lock);
  await endUpgrade();
  expect(held()).toBeUndefined();
  writeFileSync(pidFile, String(process.pid));
  expect(held()).toBe(pidFile);
});

test.each([
  ["412 reboot.target start waiting\n530 wakeherd-agent.service stop running\n", "reboot"],
  ["412 kexec.target  start waiting\n", "reboot"],
  ["530 wakeherd-agent.service stop running\n 88 poweroff.target start waiting\n", "poweroff"],
  ["7 after-reboot.target start waiting\n530 wakeherd-agent.service restart running\n", "stop"],
])("the jobs %j mean %s", (jobs, intent) => {
  expect(intentOfJobs(jobs)).toBe(intent);
});
