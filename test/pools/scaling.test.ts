import { describe, expect, test } from "vitest";
import { collectorConfigSchema } from "../../collector/config.ts";
import { loadOf, waitingIn } from "../../collector/pools/load.ts";
import { newMember } from "../../collector/pools/member.ts";
import { planPool } from "../../collector/pools/planner.ts";
import { simulate } from "../../collector/pools/simulation.ts";
import { at, lesson, MINUTE, Rig } from "./rig.ts";
import { ToyScheduler } from "./toy-scheduler.ts";

const unit = (cpu, more) => ({ name: "web", requests: { cpu }, ...more });
const only = (...names) => ({ nodes: new Set(names) });

/** Nodes a, b, c… of 2 cores and 8 bytes, each given as its work or as changes to its member and its standing. */
function plan(nodes, waiting = [], now = 0) {
  const given = nodes.map((node, index) => ["abcdef"[index], Array.isArray(node) ? { work: node } : node]);
  const standings = given.map(([name, { work = [], standing }]) => [name, { state: "enabled", work, ...standing }]);
  const sights = [{ survey: { nodes: new Map(standings), waiting } }];
  const members = given.map(([name, changes]) => ({
    ...newMember(name, undefined),
    power: "on",
    load: loadOf(name, { cpu: 2, memory: 8 }, sights),
    ...changes,
  }));
  const policy = { idleAfter: MINUTE, shortestSleep: 0, keepAwake: 0 };
  const { verdicts, unplaced } = planPool(policy, members, [], now, waitingIn("lab", sights));
  const sorted = verdicts.toSorted((a, b) => a.member.name.localeCompare(b.member.name));
  return [...sorted.map(({ code, cause }) => cause?.code ?? code), ...unplaced.map(({ count }) => count)].join(" ");
}

const OFF = { power: "off" };
const GPU = { ...OFF, standing: { capacity: { cpu: 2, gpu: 1 } } };

test.each([
  ["as many nodes as it needs", [OFF, OFF, OFF], [unit(0.1, { count: 21 })], "waiting-work waiting-work unneeded"],
  ["no node for an exact fit", [[unit(1.4)], OFF], [unit(0.2, { count: 3 })], "waiting-work unneeded"],
  ["no node while one boots", [OFF, { power: "waking" }], [unit(2)], "unneeded waiting-work"],
  ["another node if that one is late", [OFF, { power: "waking", lateAt: 0 }], [unit(2)], "waiting-work spare"],
  ["a node that it may run on", [OFF, OFF], [unit(1, only("b", "stranger"))], "unneeded waiting-work"],
  ["a node that has its resource", [OFF, GPU], [{ name: "train", requests: { gpu: 1 } }], "unneeded waiting-work"],
  ["by memory too", [[], OFF], [{ name: "db", count: 2, requests: { memory: 5 } }], "waiting-work waiting-work"],
  [
    "a node each if it keeps apart",
    [[unit(1, { apart: "x" })], OFF],
    [unit(0.1, { apart: "x", count: 3 })],
    "requested waiting-work 2",
  ],
  ["no node if it fits on none", [OFF, OFF], [unit(3)], "unneeded unneeded 1"],
  ["no node that is barred", [{ ...OFF, barred: { code: "cordoned" } }], [unit(1)], "barred 1"],
  ["no node of another pool", [OFF], [unit(1, { pool: "other" })], "unneeded"],
  [
    "one empty node if its size is unknown",
    [[{ name: "vm" }], OFF, OFF],
    [{ name: "vm", count: 9 }],
    "working waiting-work unneeded",
  ],
])("waiting work wakes %s", (_, nodes, waiting, codes) => expect(plan(nodes, waiting)).toBe(codes));

test.each([
  ["goes under half requested, and stays at half", [[unit(0.1, { count: 10 })], [unit(0.99)]], "requested idle"],
  ["stays for its memory", [[unit(1)], [{ name: "db", requests: { memory: 4 } }]], "requested requested"],
  ["stays if it is the last", [[unit(0.1)], []], "no-room idle"],
  ["stays to take another's work", [[unit(0.5)], [unit(0.4)], [unit(0.3)]], "takes-work idle idle"],
  ["counts what other leaving nodes send", [[unit(1.2)], [unit(0.6)], [unit(0.5)]], "requested no-room idle"],
  [
    "keeps the room that it has counted on",
    [[unit(1.2)], { work: [unit(0.6)], idleSince: 0 }, [unit(0.5)]],
    "requested idle no-room",
  ],
  [
    "gives back room that was not enough",
    [[unit(1.5)], [unit(0.5)], [unit(0.4), unit(0, only("c"))]],
    "requested idle no-room",
  ],
  ["stays if its work must keep apart", [[unit(1, { apart: "x" })], [unit(0.1, { apart: "x" })]], "requested no-room"],
  [
    "sends nothing to a node that is not on",
    [{ power: "waking" }, { power: "unsure" }, OFF, [unit(0.1)]],
    "spare out-of-sight unneeded no-room",
  ],
  ["needs no room for idle workers", [[unit(0.5, { expendable: true })]], "idle"],
  ["stays for a mark on itself", [{ standing: { pin: { code: "mark" } } }], "mark"],
])("a node %s", (_, nodes, codes) => expect(plan(nodes)).toBe(codes));

test.each(["budget", "unmanaged", "local-data", "mark", "job", "reservation"])(
  "a node stays for the reason %s",
  (code) => expect(plan([[unit(1)], [unit(0.1), unit(0.1, { pin: { code } })]])).toBe(`requested ${code}`),
);

test("a drain that has used up a budget goes on, for a quarter of an hour", () => {
  const nodes = [[unit(1)], { work: [unit(0.1, { pin: { code: "budget" } })], idleSince: 0 }];
  const codes = [0.5, 2, 17].map((minutes) => plan(nodes, [], minutes * MINUTE));
  expect(codes).toEqual(["requested budget", "requested unneeded", "requested budget"]);
});

describe("a running pool", () => {
  function site(demands, options) {
    const toys = demands.map((each) => new ToyScheduler(each));
    const builtIn = toys.map((toy, index) => toy.live(`manager ${index}`, () => rig.now));
    const rig = new Rig({ nodes: "n[1-3]", each: { cores: 2 }, builtIn, ...options });
    return { rig, toys };
  }
  const web = (clock, count) => unit(0.5, { at: at(clock), count });

  test("wakes a node for work, and moves what is left of it before the node goes off, though it is under load", async () => {
    const { rig, toys } = site([[web("08:00", 2), web("08:10", 5), web("08:20", 8)]], { pool: { keepAwake: 1 } });
    await rig.until("08:30");
    expect(rig.switched).toEqual(["08:00 wake n1", "08:10 wake n2"]);
    toys[0].units = [toys[0].on("n1")[0], toys[0].on("n1")[1], toys[0].on("n2")[0]];
    rig.quirks.n2 = { keptOn: { code: "load", reason: "its load is 2" } };
    await rig.until("08:36:40");
    expect(rig.switched.at(-1)).toBe("08:36 shutdown n2");
    expect([toys[0].on("n1").length, await rig.codes()]).toEqual([3, ["keep-awake", "unneeded", "unneeded"]]);
  });

  test("serves a class and two managers from the same nodes", async () => {
    const sessions = [lesson("08:00", "09:00", 10)];
    const { rig, toys } = site([[web("08:00", 3)], [web("08:00", 3)]], { sessions });
    await rig.until("09:30");
    expect(rig.switched).toEqual(["08:00 wake n1", "08:00 wake n2"]);
    expect(toys.flatMap((toy) => toy.waiting())).toEqual([]);
  });

  test("switches nothing and moves nothing on the last word of a manager that has fallen silent", async () => {
    const { rig, toys } = site([[web("08:00", 1)], []], { state: "up" });
    await rig.until("08:01");
    rig.set("n3", "off");
    toys[0].units.push({ demand: unit(2, only("n3")) });
    rig.quirks.n3 = { unwakeable: "nobody could send the packet" };
    await rig.until("08:02");
    toys[0].away = true;
    await rig.until("08:03");
    rig.quirks.n3 = {};
    await rig.until("08:30");
    expect([rig.switched, toys[1].cordoned.size, await rig.codes()]).toEqual([
      [],
      0,
      ["no-room", "no-manager", "unneeded"],
    ]);
  });

  test("follows a manager's own wishes at once and without a cordon, but not below keepAwake or over a job", async () => {
    const wishes = { n1: "off", n2: "off", n3: "on" };
    const work = { n2: [{ name: "job 4", pin: { code: "job", reason: "job 4 runs on it" } }] };
    const standing = ([name, power]) => [
      name,
      { state: "enabled", work: work[name] ?? [], wants: { power, reason: `Slurm says ${power}` } },
    ];
    const manager = {
      name: "Slurm",
      survey: async () => ({ nodes: new Map(Object.entries(wishes).map(standing)), waiting: [] }),
    };
    const rig = new Rig({ nodes: "n[1-3]", state: "up", manager, pool: { keepAwake: 1 } });
    rig.set("n3", "off");
    await rig.until("08:30");
    expect(rig.switched).toEqual(["08:00 shutdown n1", "08:00 wake n3"]);
    expect(await rig.codes()).toEqual(["unneeded", "job", "wanted"]);
    wishes.n3 = "off";
    await rig.until("08:32");
    work.n2 = [];
    await rig.until("08:50");
    expect([rig.named("up"), rig.alerts()]).toEqual([["n2"], []]);
  });

  test("gives a built-in manager two minutes to hear from its nodes before it raises an alarm", async () => {
    const { rig, toys } = site([[]]);
    toys[0].away = true;
    await rig.until("08:01");
    expect(rig.alerts()).toEqual([]);
    await rig.until("08:03");
    expect(rig.alerts()).toEqual(['The workload manager "manager 0" fails: the connection failed']);
  });

  test("looks again when a manager asks, and lists what fits nowhere", async () => {
    let link;
    let waiting = [];
    const nodes = new Map([["n1", { state: "enabled", work: [] }]]);
    const manager = {
      name: "Kubernetes",
      connect: (given) => (link = given),
      survey: async () => ({ nodes, waiting }),
    };
    const rig = new Rig({ nodes: "n1", each: { cores: 2 }, manager });
    await rig.until("08:00:01", 1000);
    waiting = [unit(1), unit(64, { name: "giant" })];
    link.lookAgain();
    await rig.until("08:00:04", 1000);
    expect(link.nodes()).toMatchObject([
      { name: "n1", state: "booting", readyAt: at("08:02:03"), capacity: { cpu: 2 } },
    ]);
    expect(await rig.get("/power")).toMatchObject([{ waiting: 2, unplaced: [{ name: "giant", count: 1 }] }]);
  });
});

test("a simulation wakes and switches off for work, and counts watts by the cores in use", async () => {
  const setup = collectorConfigSchema(".").parse({
    timeZone: "UTC",
    nodes: { "n[1-2]": { cores: 2, bootTime: "6m", watts: { off: 2, idle: 40, busy: 140 } } },
    pools: { lab: { nodes: "n[1-2]", idleAfter: "12m" } },
  });
  const toy = new ToyScheduler([unit(0.5, { at: at("01:00") }), unit(0.5, { at: at("02:06"), count: 0 })]);
  const { power, energyWh, alwaysOnWh } = await simulate(setup, at("00:00"), at("03:00"), [toy.part()]);
  expect(power).toEqual([{ node: "n1", on: at("01:00"), off: at("02:18") }]);
  expect(energyWh).toBeCloseTo(1.3 * 40 + 25 + 4.7 * 2);
  expect(alwaysOnWh).toBeCloseTo(6 * 40 + 25);
});
