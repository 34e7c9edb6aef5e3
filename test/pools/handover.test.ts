import { expect, test } from "vitest";
import { UNNEEDED } from "../../collector/pools/moves.ts";
import { workOfUnknownSize } from "../../collector/workloads/workload.ts";
import { lesson, Rig } from "./rig.ts";

/** A workload manager in memory, which behaves as the contract suite holds the real ones to. */
function scheduler(standings) {
  const manager = {
    nodes: Object.fromEntries(Object.entries(standings).map(([name, [state, running]]) => [name, { state, running }])),
    name: "the scheduler",
    calls: [],
    away: false,
    survey: async () => {
      if (manager.away) throw new Error("the connection failed");
      const nodes = Object.entries(manager.nodes).map(([name, { state, running, note }]) => [
        name,
        { state, note, work: workOfUnknownSize("work", running) },
      ]);
      return { nodes: new Map(nodes), waiting: [] };
    },
  };
  for (const [call, state] of [["cordon", "disabled"], ["drain"], ["uncordon", "enabled"]]) {
    manager[call] = async (node) => {
      manager.calls.push(`${call} ${node}`);
      if (state) manager.nodes[node].state = state;
    };
  }
  return manager;
}

test("disables a node, waits until it is empty, and enables it after its next wake, across a restart", async () => {
  const manager = scheduler({ n1: ["enabled", 2] });
  const rig = new Rig({ nodes: "n1", state: "up", manager, sessions: [lesson("10:00", "11:00", 5)] });
  await rig.until("08:30");
  expect(manager.calls).toEqual(["cordon n1", "drain n1"]);
  expect(await rig.codes()).toEqual(["draining"]);
  expect(rig.switched).toEqual([]);
  manager.nodes.n1.running = 0;
  await rig.until("09:00");
  rig.restart();
  await rig.until("09:56");
  expect(rig.switched).toEqual(["08:30 shutdown n1", "09:55 wake n1"]);
  expect(manager.nodes.n1.state).toBe("disabled");
  await rig.until("09:58");
  expect(manager.nodes.n1.state).toBe("enabled");
});

test("lets other work in while it disables hundreds of nodes in a manager that answers at once", async () => {
  const manager = scheduler(Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`n${at + 1}`, ["enabled", 1]])));
  const { cordon } = manager;
  let toldAtNextTurn: Promise<number> | undefined;
  manager.cordon = (node) => {
    toldAtNextTurn ??= new Promise((resolve) => setImmediate(() => resolve(manager.calls.length)));
    return cordon(node);
  };
  await new Rig({ nodes: "n[1-300]", state: "up", manager }).until("08:10");
  expect(await toldAtNextTurn).toBeLessThan(100);
  expect(manager.calls.filter((call) => call.startsWith("cordon"))).toHaveLength(300);
});

test("enables a draining node again when a class needs it after all", async () => {
  const manager = scheduler({ n1: ["enabled", 1] });
  const rig = new Rig({ nodes: "n1", state: "up", manager, sessions: [lesson("09:00", "10:00", 5)] });
  await rig.until("09:00");
  expect(manager.calls).toEqual(["cordon n1", "drain n1", "uncordon n1"]);
  expect(rig.switched).toEqual([]);
});

test("knows its own cordon by the note when its database is from before it, and lifts no person's drain", async () => {
  const manager = scheduler({ n1: ["disabled", 0], n2: ["disabled", 0] });
  manager.nodes.n1.note = "drained by ana: disk swap";
  manager.nodes.n2.note = UNNEEDED.reason;
  const rig = new Rig({ nodes: "n[1-2]", from: "09:00", manager, sessions: [lesson("09:00", "10:00", 20)] });
  await rig.until("09:10");
  expect([rig.switched, manager.calls]).toEqual([["09:00 wake n2"], ["uncordon n2"]]);
});

test("leaves alone what an administrator disabled, and uses another node", async () => {
  const manager = scheduler({ n1: ["disabled", 0], n2: ["withheld", 0], n3: ["disabled", 0], n4: ["enabled", 0] });
  const rig = new Rig({ from: "09:00", manager, sessions: [lesson("09:00", "10:00", 5)] });
  rig.set("n3", "up");
  await rig.until("09:30");
  expect(rig.switched).toEqual(["09:00 wake n4"]);
  expect(manager.calls).toEqual([]);
  expect(await rig.codes()).toEqual(["disabled", "disabled", "disabled", "class"]);
});

test("gives up its claim on a node that an administrator enabled and then disabled", async () => {
  const manager = scheduler({ n1: ["enabled", 0] });
  const rig = new Rig({ nodes: "n1", state: "up", manager, sessions: [lesson("09:00", "10:00", 5)] });
  await rig.until("08:10");
  manager.nodes.n1.state = "enabled";
  await rig.until("08:11");
  manager.nodes.n1.state = "disabled";
  rig.restart();
  await rig.until("09:30");
  expect(manager.calls).toEqual(["cordon n1"]);
});

test("switches nothing off while the manager does not answer, and still wakes", async () => {
  const manager = scheduler({ n1: ["enabled", 1], n2: ["enabled", 0] });
  const rig = new Rig({ nodes: "n[1-2]", manager, sessions: [lesson("09:00", "10:00", 20)] });
  rig.set("n1", "up");
  await rig.until("08:10");
  Object.assign(manager, { away: true }).nodes.n1.running = 0;
  await rig.until("10:30");
  expect(rig.switched).toEqual(["08:55 wake n2"]);
  expect(await rig.codes()).toEqual(["no-manager", "no-manager"]);
  expect(rig.alerts()).toEqual(["The workload manager of the pool lab fails: the connection failed"]);
  manager.away = false;
  await rig.until("10:33");
  expect(rig.named("off")).toEqual(["n1", "n2"]);
  expect(rig.alerts()).toEqual([]);
});

test("keeps on a node that the manager does not know, or will not disable", async () => {
  const manager = Object.assign(scheduler({ n2: ["enabled", 0] }), { cordon: async () => {} });
  const rig = new Rig({ nodes: "n[1-2]", state: "up", manager });
  await rig.until("08:30");
  expect(rig.switched).toEqual([]);
  expect(await rig.codes()).toEqual(["unlisted", "no-manager"]);
  expect(rig.alerts()).toEqual([expect.stringContaining("n2 is still enabled")]);
});

test("does not drain a working node of a pool without a timetable", async () => {
  const manager = scheduler({ n1: ["enabled", 3], n2: ["enabled", 0] });
  const rig = new Rig({ nodes: "n[1-2]", state: "up", manager, pool: { timetable: undefined } });
  await rig.until("08:30");
  expect(manager.calls).toEqual(["cordon n2"]);
  expect(await rig.codes()).toEqual(["working", "unneeded"]);
});

test("changes nothing in the manager in a dry run", async () => {
  const manager = scheduler({ n1: ["enabled", 0] });
  const rig = new Rig({ nodes: "n1", state: "up", manager, config: { gate: { dryRun: true } } });
  rig.quirks.n1 = { stuck: true, keptOn: { code: "dry-run", reason: "the config says dryRun" } };
  await rig.until("08:30");
  expect(manager.calls).toEqual([]);
  expect(rig.switched).toEqual(["08:05 shutdown n1"]);
});
