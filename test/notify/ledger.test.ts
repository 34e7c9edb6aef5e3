import fc from "fast-check";
import { expect, test } from "vitest";
import { alarm, nodeDown, offer, serviceDown } from "./alerts.ts";
import { HOUR, scene } from "./scene.ts";

const cpu = alarm("cpu", 1);
const unknown = (alert) => ({ ...alert, state: "unknown" });
const again = (alert, episode = 1) => ({ ...alert, firedAt: alert.firedAt + episode });

function told(wishes) {
  const s = scene(undefined, wishes);
  s.put(cpu);
  s.pass(10);
  return s;
}

test("an alert is sent once after the grouping wait, and so is its recovery", () => {
  const s = scene();
  s.put(cpu);
  expect(s.pass(9)).toEqual([]);
  expect(s.pass(1)).toEqual([["firing cpu 1"]]);
  s.put({ ...cpu, message: "now 97%" });
  expect(s.pass(600)).toEqual([]);
  s.end(cpu);
  expect(s.pass(600)).toEqual([["resolved cpu 1"]]);
  expect(s.disk.size).toBe(0);
});

test("90 s without data and then the same bad value give no recovery and no second page", () => {
  const s = told();
  s.put(unknown(cpu));
  expect(s.pass(90)).toEqual([]);
  s.put(cpu);
  expect(s.pass(600)).toEqual([]);
});

test("a restart repeats nothing, and the recovery still follows", () => {
  const s = told();
  s.restart();
  s.pass(5);
  s.put(cpu);
  s.pass(60);
  s.end(cpu);
  s.restart();
  s.pass(60);
  expect(s.notices.map(([entry]) => entry.status)).toEqual(["firing", "resolved"]);
});

test("an alert that was waiting at a restart is sent once data confirms it", () => {
  const s = scene();
  s.put(cpu);
  s.pass(3);
  s.restart();
  expect(s.pass(60)).toEqual([]);
  s.put(cpu);
  expect(s.pass(60)).toEqual([["firing cpu 1"]]);
});

test("an alert whose data stops during the wait is still sent", () => {
  const s = scene();
  s.put(cpu, unknown(cpu));
  expect(s.pass(60)).toEqual([["firing cpu 1"]]);
});

test("an alert that is over within the wait is sent as one entry, even across a restart", () => {
  const s = scene();
  s.put(cpu);
  s.pass(2);
  s.end(cpu);
  s.restart();
  expect(s.pass(60)).toEqual([["brief cpu 1"]]);
});

test.each([
  [false, []],
  [true, [["withdrawn cpu 1"]]],
])("a withdrawal is no recovery (the receiver keeps state: %s)", (keepsState, notices) => {
  const s = told({ keepsState });
  s.end(cpu, "withdrawn");
  expect(s.pass(60)).toEqual(notices);
  expect(s.disk.size).toBe(0);
});

test("a receiver can do without recoveries", () => {
  const s = told({ recoveries: false });
  s.end(cpu);
  expect(s.pass(60)).toEqual([]);
});

test("a recovery that is no longer true is not sent", () => {
  const s = told();
  s.end(cpu);
  s.pass(3);
  s.put(again(cpu));
  expect(s.pass(60)).toEqual([["firing cpu 1"]]);
});

test("a change of level closes the old alert for a receiver that keeps state", () => {
  const s = told({ keepsState: true });
  s.put({ ...cpu, level: "advise" });
  s.pass(60);
  expect(s.notices[1].map(({ status, item }) => [status, item.level])).toEqual([
    ["withdrawn", "alarm"],
    ["firing", "advise"],
  ]);
});

test.each([1, 7, 30])("an alert that comes and goes every %i s gives a few notices, then one recovery", (seconds) => {
  const s = scene();
  for (let episode = 0; episode < 100; episode++) {
    s.put(again(cpu, episode));
    s.pass(seconds);
    s.end(cpu);
    s.pass(seconds);
  }
  expect(s.notices.length).toBeLessThanOrEqual(7);
  expect(s.notices.at(-1)).toMatchObject([{ status: "firing", flapping: true }]);
  expect(s.pass(600)).toEqual([["resolved cpu 1"]]);
});

test("reminders come together, keep their schedule over a restart, and stop on acknowledgement", () => {
  const s = told();
  const disk = alarm("disk", 2);
  s.pass(HOUR);
  s.put(disk);
  s.pass(60);
  s.restart();
  s.put(cpu, disk);
  expect(s.pass(3 * HOUR - 120)).toEqual([]);
  expect(s.pass(120)).toEqual([["reminder cpu 1", "reminder disk 2"]]);
  s.acknowledged.add(cpu.key);
  expect(s.pass(4 * HOUR)).toEqual([["reminder disk 2"]]);
});

test.each([
  ["unknown", (s) => s.put(unknown(cpu))],
  ["silenced", (s) => s.silenced.add(cpu.key)],
  ["behind unsent notices", (s) => (s.outbox = "busy")],
])("there is no reminder of an alert that is %s", (_, make) => {
  const s = told({ remindMs: 60_000 });
  make(s);
  expect(s.pass(600)).toEqual([]);
});

test("when a silence ends, only what is still firing is sent", () => {
  const s = scene();
  const alerts = [cpu, alarm("cpu", 2), alarm("cpu", 3)];
  for (const { key } of alerts) s.silenced.add(key);
  s.put(...alerts);
  s.pass(60);
  s.end(alerts[1]);
  s.put(unknown(alerts[2]));
  expect(s.pass(60)).toEqual([]);
  s.silenced.clear();
  expect(s.pass(60)).toEqual([["firing cpu 1"]]);
});

test("a silence does not hold back the recovery of a page that was sent", () => {
  const s = told();
  s.silenced.add(cpu.key);
  s.end(cpu);
  expect(s.pass(60)).toEqual([["resolved cpu 1"]]);
});

test("news waits while the outbox is full, and then makes one digest", () => {
  const s = told();
  s.outbox = "full";
  s.end(cpu);
  s.pass(60);
  s.put(alarm("disk", 2));
  expect(s.pass(60)).toEqual([]);
  s.outbox = "busy";
  expect(s.pass(60)).toEqual([["resolved cpu 1", "firing disk 2"]]);
});

test("a refused alert is offered again after five minutes", () => {
  const s = told();
  s.refuseLast();
  expect(s.pass(290)).toEqual([]);
  expect(s.pass(60)).toEqual([["firing cpu 1"]]);
});

test("10,000 alerts that fire within a few seconds are one notice", () => {
  const s = scene(Array.from({ length: 10_000 }, () => ({})));
  for (let id = 1; id <= 10_000; id++) {
    s.put(alarm("cpu", id));
    if (id % 2500 === 0) s.pass(1);
  }
  expect(s.pass(60).map((notice) => notice.length)).toEqual([10_000]);
});

test("whatever happens, the receiver ends up knowing of every fault or its cause, and of no false one", () => {
  const nodes = [{ offer: offer({ web: ["api"], api: ["web", "n2/db"] }) }, { offer: offer({ db: [] }) }];
  const alerts = [cpu, serviceDown(1, "web"), serviceDown(1, "api"), serviceDown(2, "db"), nodeDown(2)];
  const causes = {
    "web 1": ["api 1", "db 2", "node-down 2"],
    "api 1": ["web 1", "db 2", "node-down 2"],
    "db 2": ["node-down 2"],
  };
  const moves = ["fire", "fire", "unknown", "resolved", "withdrawn", "silence", "restart"];
  const step = fc.tuple(fc.constantFrom(...moves), fc.constantFrom(...alerts), fc.integer({ min: 0, max: 15 }));
  const property = fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
    const s = scene(nodes, { keepsState: true });
    const episodes = new Map();
    for (const [index, [move, alert, seconds]] of steps.entries()) {
      const open = s.board.get(alert.key);
      if (move === "fire" && !open) episodes.set(alert.key, again(alert, index));
      if (move === "fire") s.put(episodes.get(alert.key));
      else if (move === "unknown" && open) s.put(unknown(open));
      else if (move === "resolved" || move === "withdrawn") s.end(alert, move);
      else if (move === "silence" && !s.silenced.delete(alert.key)) s.silenced.add(alert.key);
      else if (move === "restart") s.restart();
      s.pass(seconds);
    }
    s.silenced.clear();
    s.put(...[...s.board.keys()].map((key) => episodes.get(key)));
    s.pass(400);

    const believed = new Set();
    const paged = new Set();
    for (const { status, item } of s.notices.flat()) {
      const episode = `${item.key} ${item.firedAt}`;
      const isPage = status === "firing" || status === "brief";
      expect(believed.has(item.key), `${status} ${episode}`).toBe(!isPage);
      expect(isPage && paged.has(episode), `second page for ${episode}`).toBe(false);
      paged.add(episode);
      if (status === "firing") believed.add(item.key);
      else believed.delete(item.key);
    }
    expect([...believed].filter((key) => !s.board.has(key))).toEqual([]);
    const untold = [...s.board.keys()].filter(
      (key) => ![key, ...(causes[key] ?? [])].some((each) => believed.has(each)),
    );
    expect(untold).toEqual([]);
  });
  expect(() => fc.assert(property, { seed: 4, numRuns: 300 })).not.toThrow();
});
