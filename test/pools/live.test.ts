import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { collectorConfigSchema } from "../../collector/config.ts";
import { loadTimetable } from "../../collector/timetable/load.ts";
import { scratch } from "../support/core.ts";
import { at, lesson, MINUTE, Rig } from "./rig.ts";

const USER = { keptOn: { code: "user", reason: "ann is logged in" } };

test("wakes as many nodes as the seats need, and switches them off after idleAfter", async () => {
  const rig = new Rig({ sessions: [lesson("09:00", "10:00", 11)] });
  await rig.until("08:56");
  expect(await rig.codes()).toEqual(["class-soon", "class-soon", "unneeded", "unneeded"]);
  await rig.until("09:30");
  expect((await rig.get("/power"))[0].nodes[0]).toEqual({
    name: "n1",
    state: "up",
    wanted: "on",
    code: "class",
    reason: "Networks needs it until Mon 1 Mar 10:00",
  });
  await rig.until("10:01");
  expect(await rig.codes()).toEqual(["idle", "idle", "unneeded", "unneeded"]);
  await rig.until("11:00");
  expect(rig.switched).toEqual(["08:55 wake n1", "08:55 wake n2", "10:05 shutdown n1", "10:05 shutdown n2"]);
  expect(rig.alerts()).toEqual([]);
});

test("adds up classes that overlap, and takes unknown seats for all", async () => {
  const rig = new Rig({
    sessions: [lesson("09:00", "11:00", 10), lesson("10:00", "11:00", 15), lesson("13:00", "14:00", undefined)],
  });
  const up = [];
  for (const time of ["09:00", "10:00", "12:00", "13:00"]) up.push(await rig.until(time).then(() => rig.named("up")));
  expect(up.map((names) => names.length)).toEqual([1, 3, 0, 4]);
});

test("stays on through a short gap, sleeps through a long one, and then uses another node", async () => {
  const rig = new Rig({ sessions: ["09", "11"].map((h) => lesson(`${h}:00`, `${h}:40`, 5)) });
  rig.sessions.splice(1, 0, lesson("09:55", "10:30", 5));
  await rig.until("09:47");
  expect((await rig.codes())[0]).toBe("short-gap");
  await rig.until("11:00");
  expect(rig.switched).toEqual(["08:55 wake n1", "10:35 shutdown n1", "10:55 wake n2"]);
});

test("remembers whose turn it is across a restart", async () => {
  const rig = new Rig({ sessions: [lesson("09:00", "10:00", 5), lesson("11:00", "12:00", 5)] });
  await rig.until("10:30");
  rig.restart();
  await rig.until("11:00");
  expect(rig.named("up")).toEqual(["n2"]);
});

test("wakes each node by its own measured boot time", async () => {
  const rig = new Rig({ nodes: "n[1-2]", pool: { wakeAhead: undefined }, sessions: [lesson("09:00", "10:00", 20)] });
  rig.quirks = { n1: { bootMs: MINUTE }, n2: { bootMs: 8 * MINUTE } };
  await rig.until("09:00");
  expect(rig.switched).toEqual(["08:43 wake n2", "08:57 wake n1"]);
});

test("begins earlier when pools in one domain share the stagger", async () => {
  const pool = { timetable: "week.csv", wakeAhead: "5m" };
  const pools = { lab: { nodes: "n[1-2]", ...pool }, annex: { nodes: "n[3-4]", ...pool } };
  const rig = new Rig({ config: { pools, power: { stagger: "1m" } }, sessions: [lesson("09:00", "10:00", 20)] });
  await rig.until("09:00");
  expect(rig.switched.map((line) => line.slice(0, 5))).toEqual(["08:52", "08:52", "08:54", "08:54"]);
});

test("replaces a node that does not wake before the class starts, and tries it last from then on", async () => {
  const sessions = [lesson("09:00", "10:00", 10), lesson("11:00", "12:00", 30)];
  const rig = new Rig({ pool: { wakeAhead: undefined }, sessions });
  rig.quirks.n1 = { deaf: true };
  await rig.until("09:00");
  expect(rig.switched).toEqual(["08:55 wake n1", "08:58 wake n2"]);
  expect(rig.named("up")).toEqual(["n2"]);
  await rig.until("11:00");
  expect(rig.named("up")).toEqual(["n2", "n3", "n4"]);
  expect((await rig.codes())[0]).toBe("wake-failed");
});

test("passes over wakes that are never sent, nodes that cannot be woken, and one that dies", async () => {
  const rig = new Rig({ nodes: "n[1-5]", sessions: [lesson("09:00", "10:00", 10)] });
  rig.quirks = { n1: { stuck: true }, n2: { stuck: true }, n3: { unwakeable: "its card has WOL disabled" } };
  await rig.until("09:10");
  expect(rig.named("up")).toEqual(["n4"]);
  rig.set("n4", "down");
  await rig.until("09:15");
  expect(await rig.codes()).toEqual(["wake-failed", "wake-failed", "unwakeable", "down", "class"]);
});

test("warns while a class lacks seats", async () => {
  const rig = new Rig({ sessions: [lesson("09:00", "10:00", 45)] });
  await rig.until("09:00");
  expect(rig.alerts()).toEqual([expect.stringContaining("lab lacks 5 of the seats for Networks")]);
  await rig.until("10:00");
  expect(rig.alerts()).toEqual([]);
});

test("counts a node that is kept on towards the need, and starts its idle time when it is free", async () => {
  const rig = new Rig({ state: "up", from: "09:00", sessions: [lesson("09:00", "10:00", 20)] });
  rig.quirks.n4 = USER;
  await rig.until("10:30");
  expect(rig.switched).toEqual(["09:05 shutdown n2", "09:05 shutdown n3", "10:05 shutdown n1"]);
  expect((await rig.codes())[3]).toBe("user");
  rig.quirks.n4 = { keptOn: { code: "queued", reason: "20 actions are in flight" } };
  await rig.until("11:00");
  expect(rig.switched.at(-1)).toBe("10:35 shutdown n4");
});

test("takes back a waiting shutdown when somebody logs in", async () => {
  const rig = new Rig({ nodes: "n1", state: "up" });
  rig.quirks.n1 = { stuck: true };
  await rig.until("08:06");
  expect(rig.switched).toEqual(["08:05 shutdown n1"]);
  Object.assign(rig.quirks.n1, USER);
  await rig.until("08:07");
  rig.quirks.n1 = USER;
  await rig.until("08:30");
  expect(rig.named("up")).toEqual(["n1"]);
});

test("without a timetable sleeps when idle, down to keepAwake, and refills that", async () => {
  const rig = new Rig({ state: "up", pool: { timetable: undefined, keepAwake: 1 } });
  await rig.until("08:10");
  expect(await rig.codes()).toEqual(["keep-awake", "unneeded", "unneeded", "unneeded"]);
  expect(rig.named("up")).toEqual(["n1"]);
  rig.set("n1", "down");
  await rig.until("08:15");
  expect(rig.named("up")).toEqual(["n2"]);
});

test("switches nothing off while the timetable has never been read", async () => {
  const rig = new Rig({ state: "up", sessions: null });
  await rig.until("10:00");
  expect(rig.switched).toEqual([]);
  expect(new Set(await rig.codes())).toEqual(new Set(["no-timetable"]));
  expect(await rig.get("/power/plan")).toMatchObject({ unread: ["lab"], changes: [] });
});

test("switches nothing off, and says so, while the timetable cannot give the coming classes", async () => {
  const rig = new Rig({ state: "up" });
  rig.sessions = {
    filter() {
      throw new Error("too many classes");
    },
  };
  await rig.until("09:00");
  expect(rig.switched).toEqual([]);
  expect(rig.alerts()).toEqual([expect.stringContaining("too many classes")]);
  rig.sessions = [];
  await rig.until("09:10");
  expect([rig.named("up"), rig.alerts()]).toEqual([[], []]);
});

test("neither switches off a node that is out of sight, nor relies on it to switch off another", async () => {
  const rig = new Rig({ nodes: "n[1-2]", state: "up", pool: { keepAwake: 1, idleAfter: "0s" } });
  rig.set("n1", "unknown");
  await rig.until("09:00");
  expect(rig.switched).toEqual([]);
  expect(await rig.codes()).toEqual(["out-of-sight", "keep-awake"]);
});

test("switches each node once although the collector restarts mid-class", async () => {
  const rig = new Rig({ sessions: [lesson("09:00", "10:00", 20)] });
  await rig.until("09:30");
  const unseen = rig.restart(MINUTE);
  await rig.until("09:32");
  for (const name of unseen) rig.set(name, "up");
  await rig.until("11:00");
  expect(rig.switched).toEqual(["08:55 wake n1", "08:55 wake n2", "10:05 shutdown n1", "10:05 shutdown n2"]);
});

test.each([
  ["the hour that is skipped", "2026-03-08,02:30,04:00", "2026-03-08", "08:05"],
  ["the hour that happens twice", "2026-11-01,01:30,03:00", "2026-11-01", "08:05"],
  ["a night in which the clocks go back", "2026-10-31,22:00,06:00", "2026-11-01", "11:05"],
])("switches once each way for a class in %s", async (_, row, day, off) => {
  const folder = scratch();
  writeFileSync(join(folder, "a.csv"), `date,start,end,title\n${row},Night\n`);
  const { lab } = collectorConfigSchema(folder).parse({ pools: { lab: { nodes: "n1", timetable: "a.csv" } } }).pools;
  const from = Date.parse(day);
  const sessions = (await loadTimetable(lab, "America/New_York")).between(from, from + 86_400_000);
  const rig = new Rig({ nodes: "n1", from, sessions, config: { timeZone: "America/New_York" } });
  await rig.until(from + 14 * 60 * MINUTE, MINUTE);
  expect(rig.switched).toEqual([expect.stringContaining("wake"), `${off} shutdown n1`]);
});

test("hands out the first wake of each sleeping node, and follows the timetable", async () => {
  const rig = new Rig({ sessions: [lesson("09:00", "10:00", 10), lesson("33:00", "34:00", 20)] });
  await rig.until("08:01");
  expect(rig.held).toEqual([
    ["n1", at("08:55")],
    ["n2", at("32:55")],
  ]);
  rig.sessions = [];
  rig.pools.timetableChanged();
  await rig.until("08:01:20");
  expect(rig.held).toEqual([]);
});

test("does what its plan said it would", async () => {
  const sessions = [lesson("08:10", "09:00", 10), lesson("09:10", "10:00", 25), lesson("11:00", "12:00", 20)];
  const rig = new Rig({ sessions });
  await rig.until("08:30");
  const { changes } = await rig.get("/power/plan?ahead=5h");
  rig.switched = [];
  await rig.until("13:30");
  const planned = changes.map(({ time, action, node }) => `${time.slice(11, 16)} ${action} ${node}`);
  expect(planned).toHaveLength(9);
  expect(rig.switched).toHaveLength(9);
  expect(new Set(planned)).toEqual(new Set(rig.switched));
  expect(await rig.get("/power?pool=lap")).toEqual({ error: expect.stringMatching(/no pool is named "lap".*lab/) });
});

test.each(["unknown", "down"])("after a power cut wakes nodes that are %s, and replaces a dead one", async (state) => {
  const rig = new Rig({ state, pool: { wakeAhead: undefined }, sessions: [lesson("09:00", "10:00", 20)] });
  rig.quirks.n1 = { deaf: true };
  await rig.until("09:00");
  expect(rig.switched).toEqual(["08:55 wake n1", "08:55 wake n2", "08:58 wake n3"]);
  expect([rig.named("up"), rig.alerts()]).toEqual([["n2", "n3"], []]);
});

test("warns if a class for every node has some that cannot be woken", async () => {
  const rig = new Rig({ nodes: "n[1-2]", sessions: [lesson("09:00", "10:00", undefined)] });
  rig.quirks.n1 = { unwakeable: "ana has paused all actions" };
  await rig.until("09:00");
  expect(rig.alerts()).toEqual([expect.stringContaining("lab lacks 10 of the seats")]);
});

test("does not believe a boot that took no time", async () => {
  const rig = new Rig({ nodes: "n1", pool: { wakeAhead: undefined }, sessions: [lesson("09:00", "10:00", 10)] });
  rig.quirks.n1 = { bootMs: 5 };
  await rig.until("09:00");
  expect(rig.switched).toEqual(["08:57 wake n1"]);
});

test("a plan with too many wakes is refused, and a shorter one is given", async () => {
  const sessions = Array.from({ length: 30 }, (_, day) => lesson(`${24 * day + 10}:00`, `${24 * day + 11}:00`));
  const rig = new Rig({ nodes: "n[1-2000]", sessions });
  await rig.until("08:00");
  expect((await rig.get("/power/plan?ahead=30d")).error).toContain("over 50,000 wakes");
  expect((await rig.get("/power/plan?ahead=1d")).changes).toHaveLength(4000);
});
