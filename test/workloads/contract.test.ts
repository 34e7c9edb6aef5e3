import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { workloadManager } from "../../collector/workloads/list.ts";
import { unitsIn } from "../../collector/workloads/workload.ts";
import { scratch } from "../support/core.ts";
import { AUTH, openNebulaServer, STATE } from "./opennebula-server.ts";

const { signal } = new AbortController();
const SITE = { a: ["enabled", 2], b: ["disabled", 0], c: ["withheld", 1], other: ["enabled", 0] };

function commands(changes) {
  const folder = scratch();
  const write = (name, text) => writeFileSync(join(folder, name), text);
  mkdirSync(join(folder, "nodes"));
  for (const [name, standing] of Object.entries(SITE)) write(`nodes/${name}`, `${name} ${standing.join(" ")}\n`);
  write("status.sh", "echo NODE STATE JOBS; cat nodes/*; echo waiting 3");
  const manager = workloadManager(folder).parse({
    type: "commands",
    status: ["sh", "status.sh"],
    enable: ["sed", "-i", "s/disabled/enabled/", "nodes/{node}"],
    disable: ["sed", "-i", "s/enabled/disabled/", "nodes/{node}"],
    drain: ["touch", "drained {node}"],
    ...changes,
  });
  return {
    manager,
    folder,
    write,
    wasDrained: () => existsSync(join(folder, "drained a")),
    fail: () => write("status.sh", "cat nodes/*; exit 3"),
    hang: () => write("status.sh", "sleep 60 & echo $! >sleeper; wait"),
  };
}

async function openNebula(changes, auth = AUTH) {
  const states = { enabled: STATE.monitored, disabled: STATE.disabled, withheld: STATE.offline };
  const cloud = await openNebulaServer(
    Object.entries(SITE).map(([name, [state, count]]) => ({ name, state: states[state], vms: [7, 8].slice(0, count) })),
  );
  cloud.pending = 3;
  const folder = scratch();
  writeFileSync(join(folder, "one_auth"), `${auth}\n`);
  const settings = { type: "opennebula", url: cloud.url, auth: { file: "one_auth" }, migrate: true, ...changes };
  return {
    manager: workloadManager(folder).parse(settings),
    cloud,
    wasDrained: () => cloud.rescheduled.join() === "7,8",
    fail: () => cloud.close(),
    hang: () => (cloud.tamper = () => undefined),
  };
}

async function counted(manager, names) {
  const { nodes, waiting } = await manager.survey(names, signal);
  const counts = [...nodes].map(([name, { state, work }]) => [name, { state, running: unitsIn(work) }]);
  return { nodes: new Map(counts), waiting: unitsIn(waiting) };
}

const standing = async (manager, node) => (await counted(manager, [node])).nodes.get(node);

describe.each([
  ["operator commands", commands],
  ["OpenNebula", openNebula],
])("%s", (_, open) => {
  test("tell what waits, and how the nodes that were asked for stand", async () => {
    const { nodes, waiting } = await counted((await open()).manager, ["a", "b", "c", "stranger"]);
    expect(waiting).toBe(3);
    expect(Object.fromEntries(nodes)).toEqual({
      a: { state: "enabled", running: 2 },
      b: { state: "disabled", running: 0 },
      c: { state: "withheld", running: 1 },
    });
  });

  test("cordon and uncordon one node, any number of times, and leave its work", async () => {
    const { manager } = await open();
    for (const call of ["cordon", "cordon", "uncordon", "uncordon"]) {
      await (call === "cordon" ? manager.cordon("a", "a test", signal) : manager.uncordon("a", signal));
      expect(await standing(manager, "a")).toEqual({ state: call === "cordon" ? "disabled" : "enabled", running: 2 });
      expect(await standing(manager, "other")).toMatchObject({ state: "enabled" });
    }
  });

  test("ask for a node's work to be moved", async () => {
    const { manager, wasDrained } = await open();
    expect(wasDrained()).toBe(false);
    await manager.drain("a", signal);
    expect(wasDrained()).toBe(true);
  });

  test("fail for a node that they do not know", async () => {
    await expect((await open()).manager.cordon("stranger", "a test", signal)).rejects.toThrow("stranger");
  });

  test("fail rather than give an empty answer", async () => {
    const { manager, fail } = await open();
    fail();
    await expect(manager.survey(["a"], signal)).rejects.toThrow(/status 3|ECONNREFUSED/);
  });

  test("give up when they are told to", async () => {
    const { manager, hang } = await open();
    hang();
    await expect(manager.survey(["a"], AbortSignal.timeout(100))).rejects.toThrow("timeout");
  });
});

describe("operator commands", () => {
  test.each([
    ["echo a enabled", 'printed "a enabled"'],
    ["echo a enabled 1; echo a enabled 0", "two lines for a"],
    ["yes", "over 4 MiB"],
  ])("refuse the output of `%s`", async (script, cause) => {
    await expect(standing(commands({ status: ["sh", "-c", script] }).manager, "a")).rejects.toThrow(cause);
  });

  test("name a program that is missing, and need a place for the node's name", async () => {
    await expect(standing(commands({ status: ["./gone"] }).manager, "a")).rejects.toThrow("./gone cannot be started");
    expect(() => commands({ disable: ["disable-all"] })).toThrow("{node}");
  });

  test("pass a name as one word that no shell reads", async () => {
    const { manager, folder } = commands();
    await manager.drain("$(id) $&", signal);
    expect(existsSync(join(folder, "drained $(id) $&"))).toBe(true);
  });

  test("leave no process behind when they are given up", async () => {
    const { manager, hang, folder } = commands();
    hang();
    const limit = new AbortController();
    const asked = manager.survey(["a"], limit.signal).catch(() => "given up");
    const read = (path) => (existsSync(path) ? readFileSync(path, "utf8").trim() : "");
    await expect.poll(() => read(join(folder, "sleeper")), { timeout: 20_000 }).not.toBe("");
    limit.abort();
    expect(await asked).toBe("given up");
    await expect.poll(() => read(`/proc/${read(join(folder, "sleeper"))}/cmdline`), { timeout: 20_000 }).toBe("");
  });
});

describe("OpenNebula", () => {
  test("moves no machine unless the config says so", async () => {
    const { manager, cloud } = await openNebula({ migrate: undefined });
    await manager.drain("a", signal);
    expect(cloud.rescheduled).toEqual([]);
  });

  test("moves the other machines when one cannot be moved, and says why", async () => {
    const { manager, cloud } = await openNebula();
    cloud.suspended = [7];
    await expect(manager.drain("a", signal)).rejects.toThrow("SUSPENDED");
    expect(cloud.rescheduled).toEqual([8]);
  });

  test("keeps a host on for machines that it did not start", async () => {
    const { manager, cloud } = await openNebula();
    cloud.hosts[1].wilds = 2;
    const { work } = (await manager.survey(["b"], signal)).nodes.get("b");
    expect(work).toMatchObject([{ count: 2, pin: { code: "unmanaged" } }]);
  });

  test("finds a host by its short name, unless two share it", async () => {
    const { manager, cloud } = await openNebula();
    cloud.hosts = ["007.example.org", "b.one.org", "b.two.org"].map((name) => ({ name, state: STATE.error, vms: [] }));
    expect([...(await counted(manager, ["007", "b"])).nodes]).toEqual([["007", { state: "enabled", running: 0 }]]);
  });

  test("reads a cloud of no hosts, and one of 2,000", async () => {
    const { manager, cloud } = await openNebula();
    Object.assign(cloud, { hosts: [], pending: 0 });
    expect(await counted(manager, ["a"])).toEqual({ nodes: new Map(), waiting: 0 });
    cloud.hosts = Array.from({ length: 2000 }, (_, n) => ({ name: `n${n}`, state: STATE.monitored, vms: [n] }));
    expect(await standing(manager, "n1999")).toEqual({ state: "enabled", running: 1 });
  });

  test("says that a password is wrong without repeating it", async () => {
    const failure = await standing((await openNebula({}, "oneadmin:hunter2")).manager, "a").catch(String);
    expect(failure).toContain("User couldn't be authenticated");
    expect(failure).not.toContain("hunter2");
  });

  test.each([
    ["is cut short", (xml) => xml.slice(0, -80)],
    ["lacks the count of machines", (xml) => xml.replaceAll("RUNNING_VMS", "OTHER")],
    ["is a web page", () => "<html><body>Sign in</body></html>"],
  ])("refuses an answer that %s", async (_, tamper) => {
    const { manager, cloud } = await openNebula();
    cloud.tamper = tamper;
    await expect(standing(manager, "a")).rejects.toThrow("not the XML that was expected");
  });
});
