import { afterAll, beforeAll, expect, test } from "vitest";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";
import { PowerFixtures } from "./power-fixtures.ts";

// The collector, pc1 and pc3 are on subnet 1. On subnet 2 are pc2 and a printer, which is in no pool.

const TIMETABLE = "/etc/wakeherd/classes.ics";
const MINUTE = 60_000;

let lab, power, fleet, head, printer, pc1, pc2, pc3;

function setClass(start, end) {
  const stamp = (time) => new Date(time).toISOString().replaceAll(/[-:]|\.\d+/g, "");
  const event = ["UID:1", `DTSTART:${stamp(start)}`, `DTEND:${stamp(end)}`, "SUMMARY:Networks"];
  const lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "BEGIN:VEVENT", ...event, "END:VEVENT", "END:VCALENDAR"];
  return head.write(TIMETABLE, `${lines.join("\r\n")}\r\n`);
}

const endClass = () => setClass(Date.now() - MINUTE, Date.now() + 3000);
const standing = async () => (await fleet.api("/power"))[0].nodes.map(({ state, code }) => `${state} ${code}`);
const ASLEEP = ["off unneeded", "off unneeded", "up user"];
const IN_CLASS = Array(3).fill("up class");
const BEFORE_CLASS = Array(3).fill("up class-soon");

beforeAll(async () => {
  lab = await Lab.start();
  [[head, pc1, pc3], [printer, pc2]] = await Promise.all([
    lab.addHosts(["head", "pc1", "pc3"]),
    lab.addHosts(["printer", "pc2"], { subnets: [2] }),
  ]);
  power = await PowerFixtures.start(lab, head);
  // The printer too, so that its ARP table soon forgets a neighbour that has gone off.
  await power.equip([printer, pc1, pc2, pc3]);
  await setClass(Date.now() - MINUTE, Date.now() + 60 * MINUTE);
  fleet = await Fleet.start(head, {
    config: {
      power: power.config,
      nodes: { "pc[1-3]": { wakeOnLan: true, bootTime: "10s", watts: { off: 1, idle: 30 } } },
      pools: {
        lab: { nodes: "pc[1-3]", timetable: TIMETABLE, wakeAhead: "10m", idleAfter: "1s", shortestSleep: "1s" },
      },
    },
  });
  await fleet.join([head, printer, pc1, pc2, pc3]);
});
afterAll(() => lab?.end());

test("a timetable switches hosts off and on in two subnets, across a restart, and spares a user", async () => {
  await power.logIn(pc3);
  await expect.poll(standing).toEqual(IN_CLASS);
  await endClass();
  await expect.poll(standing).toEqual(ASLEEP);
  await expect.poll(() => [pc1.on, pc2.on, pc3.on]).toEqual([false, false, true]);
  expect(power.packets).toEqual([]);

  await setClass(Date.now() + 10 * MINUTE + 3000, Date.now() + 60 * MINUTE);
  await expect.poll(standing).toEqual(BEFORE_CLASS);
  expect(power.packets).toContainEqual({ host: "pc2", from: printer.address });

  await head.collector.stop();
  await head.collector.start();
  await expect.poll(standing).toEqual(BEFORE_CLASS);
  await endClass();
  await expect.poll(standing).toEqual(ASLEEP);
  await expect.poll(() => [pc1.on, pc2.on, pc3.on]).toEqual([false, false, true]);
  const actions = await fleet.cli("actions");
  const story = ({ name }) =>
    actions.filter(({ node }) => node === name).map((each) => `${each.action} ${each.outcome}`);
  const cycle = ["shutdown succeeded", "wake succeeded", "shutdown succeeded"];
  expect([pc1, pc2].map(story)).toEqual([cycle, cycle]);
  expect(await fleet.states(pc3)).not.toContain("off");
  // The meter reads every ten seconds, and may have missed the first short sleep.
  await expect.poll(async () => (await fleet.cli("energy")).total.savedKWh).toBeGreaterThan(0);
});

test("a class gets its hosts while the collector is away", async () => {
  expect([pc1.on, pc2.on]).toEqual([false, false]);
  const wakeAt = Date.now() + 10_000;
  await setClass(wakeAt + 10 * MINUTE, wakeAt + 60 * MINUTE);
  const heldBy = async (host) => (await host.run(["cat", `${host.agent.data}/held-wakes.json`])).stdout;
  await expect.poll(() => heldBy(printer)).toContain("pc2");
  await expect.poll(() => heldBy(head)).toContain("pc1");
  await head.collector.stop();
  await expect.poll(() => [pc1.on, pc2.on]).toEqual([true, true]);
  await head.collector.start();
  await expect.poll(standing).toEqual(BEFORE_CLASS);
});
