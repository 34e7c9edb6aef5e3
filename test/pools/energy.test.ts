import { expect, test } from "vitest";
import { CPU_MODES } from "../../shared/facts/machine/cpu.ts";
import { at, lesson, MINUTE, Rig } from "./rig.ts";

const watts = { off: 2, idle: 60, busy: 100 };
const near = (figure) => expect.closeTo(figure, 2);
const awake = { nodes: "n1", state: "up", pool: { keepAwake: 1 } };

function setCpu(rig, busyPercent) {
  const layout = { probe: "cpu", periodMs: 600_000, series: CPU_MODES.map((name) => ({ name })) };
  const deltas = Float64Array.from(CPU_MODES, (mode) => ({ user: busyPercent, idle: 100 - busyPercent })[mode] ?? 0);
  const { fleet } = rig.core;
  fleet.receive(fleet.named("n1"), [{ layout, values: deltas, deltas, elapsedMs: 1000 }], 0, performance.now());
}

test("counts busy watts in class, idle ones around it and off ones asleep, with cost and CO₂", async () => {
  const config = { energy: { pricePerKWh: 0.5, currency: "EUR", co2KgPerKWh: 0.4 } };
  const rig = new Rig({ nodes: "n1", each: { watts }, config, sessions: [lesson("09:00", "12:00", 5)] });
  await rig.until("18:00");
  const used = (3 * 100 + 60 / 6 + (7 - 1 / 6) * 2) / 1000;
  const saved = ((7 - 1 / 6) * 58) / 1000;
  const { rows, total, currency } = await rig.get("/energy");
  expect(rows).toEqual([{ ...total, name: "lab" }]);
  expect(currency).toBe("EUR");
  expect(total).toMatchObject({ onHours: near(3.167), offHours: near(6.833), unknownHours: 0 });
  expect(total).toMatchObject({ usedKWh: near(used), savedKWh: near(saved), sources: { configured: near(used) } });
  expect(total).toMatchObject({ cost: near(used / 2), savedCost: near(saved / 2), co2Kg: near(used * 0.4) });
});

test("lies between idle and busy by the share of the cores in use", async () => {
  const rig = new Rig({ ...awake, each: { watts: { idle: 600, busy: 1000 } } });
  setCpu(rig, 25);
  await rig.until("09:00");
  expect((await rig.get("/energy")).total).toMatchObject({ usedKWh: near(0.7), cost: null, co2Kg: null });
});

test("prefers measured watts, and says where each part came from", async () => {
  const rig = new Rig({ ...awake, each: { watts } });
  await rig.until("09:00");
  rig.quirks.n1 = { measured: { watts: 30, by: "rapl" } };
  await rig.until("10:00");
  rig.quirks.n1 = { measured: { watts: 200, by: "ipmi" } };
  await rig.until("11:00");
  expect((await rig.get("/energy")).total.sources).toEqual({
    configured: near(0.06),
    rapl: near(0.03),
    ipmi: near(0.2),
  });
});

test("reckons savings from the measured idle draw where none is configured", async () => {
  const rig = new Rig({ nodes: "n1", state: "up" });
  setCpu(rig, 1);
  rig.quirks.n1 = { measured: { watts: 200, by: "ipmi" } };
  await rig.until("08:05");
  rig.quirks = {};
  rig.restart();
  await rig.until("10:05");
  expect((await rig.get("/energy")).total).toMatchObject({ savedKWh: near(0.4) });
});

test("gives no figure, rather than zero, for nodes without watts", async () => {
  const rig = new Rig(awake);
  await rig.until("09:00");
  expect((await rig.get("/energy")).total).toMatchObject({ usedKWh: null, savedKWh: null, hoursWithoutWatts: 1 });
});

test("books the time of an absent collector or a node that is down as unknown, by local day", async () => {
  const rig = new Rig({ ...awake, each: { watts }, config: { timeZone: "Asia/Seoul" } });
  await rig.until("09:00");
  rig.restart(at("57:00") - rig.now);
  rig.set("n1", "up");
  await rig.until("58:00");
  rig.quirks.n1 = { unwakeable: "no MAC is known" };
  rig.set("n1", "down");
  await rig.until("59:00");
  const { rows } = await rig.get("/energy?by=day");
  expect(rows.map(({ name, onHours, unknownHours, usedKWh }) => [name, onHours, unknownHours, usedKWh])).toEqual([
    ["2027-03-01", 1, 6, near(0.06)],
    ["2027-03-02", 0, 24, null],
    ["2027-03-03", 1, 19, near(0.06)],
  ]);
  expect((await rig.get("/energy?by=node&since=2027-03-02&until=2027-03-02")).rows).toMatchObject([
    { name: "n1", unknownHours: 24 },
  ]);
});

test("shows what a crash lost as unknown, and counts nothing twice", async () => {
  const rig = new Rig({ ...awake, each: { watts } });
  await rig.until("08:59");
  rig.start();
  await rig.until("10:00");
  const { onHours, unknownHours } = (await rig.get("/energy")).total;
  expect(onHours + unknownHours).toBeCloseTo(2, 6);
  expect(unknownHours * 60).toBeCloseTo(4.33, 1);
});

test("keeps 400 days", async () => {
  const rig = new Rig({ nodes: "n1" });
  await rig.until("08:01");
  rig.restart(450 * 1440 * MINUTE);
  await rig.until(rig.now);
  const { rows } = await rig.get("/energy?by=day&since=2027-01-01");
  expect(rows).toHaveLength(401);
  expect(rows[0].name).toBe("2027-04-20");
});

test("counts no savings for a node that is off only because it was revoked", async () => {
  const rig = new Rig({ nodes: "n1", each: { watts: { idle: 50 } } });
  rig.core.fleet.named("n1").approved = false;
  await rig.until("09:00");
  expect((await rig.get("/energy")).total).toMatchObject({ unknownHours: 1, offHours: 0, savedKWh: null });
});
