import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Rig } from "./rig.ts";

const succeeded = { outcome: "succeeded" };
const ends = (rig, name, outcome) => expect.poll(() => rig.last(name)).toMatchObject(outcome);
const notesOf = (rig, type) => rig.notes.filter((note) => note.type === type);

function boot(rig, name) {
  rig.core.fleet.update(rig.node(name), { machineBoot: `${rig.node(name).machineBoot}+` });
  rig.setState(name, "up");
}

/** An ipmitool that notes how it is called. The lab runs the real one against ipmi_sim. */
function fakeIpmitool({ folder }, power) {
  const script = `#!/bin/sh
echo "$* password=$IPMI_PASSWORD" >>${folder}/calls
echo "Chassis Power is ${power}"
echo "    Instantaneous power reading:                   142 Watts"
`;
  writeFileSync(join(folder, "ipmitool"), script);
  writeFileSync(join(folder, "calls"), "");
  chmodSync(join(folder, "ipmitool"), 0o755);
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  return () => readFileSync(join(folder, "calls"), "utf8").split("\n").filter(Boolean);
}

function withBmc({ folder }, power) {
  writeFileSync(join(folder, "password"), "s3cret\n");
  const ipmi = { user: "admin", password: { file: "password" } };
  return { nodes: { pc: { ipmi: { host: "{name}-bmc" } } }, power: { ipmi, ...power } };
}

test("a neighbour sends the packet for another subnet, until the heartbeat comes", async () => {
  const rig = await Rig.start();
  const { mac } = await rig.join("pc", "10.10.40.7", { subnet: "10.10.40.0/23" });
  await rig.join("near", "10.10.41.9", { subnet: "10.10.40.0/23" });
  await rig.join("far", "10.10.42.9", { subnet: "10.10.42.0/23" });
  rig.setState("pc", "off");
  rig.power.request(rig.node("pc"), "wake", "pool lab", "a class begins");
  await expect.poll(() => notesOf(rig, "wake").length).toBeGreaterThan(2);
  for (const note of notesOf(rig, "wake")) {
    expect(note).toMatchObject({ to: "near", targets: [{ mac, subnet: "10.10.40.0/23" }] });
  }
  expect([rig.node("pc").state, rig.power.status(rig.node("pc")).underway]).toEqual(["waking", "wake"]);
  boot(rig, "pc");
  await ends(rig, "pc", { ...succeeded, reason: expect.stringContaining("near sent a magic packet to 10.10.41.255") });
  expect(rig.power.status(rig.node("pc"))).toMatchObject({ keptOn: undefined, bootMs: expect.any(Number) });
});

test("the collector wakes a node that it has never seen, which is up once its SSH port answers", async () => {
  const rig = await Rig.start(({ network }) => ({
    nodes: { pc: { mac: "3C-52-82-0A-1B-2C", address: `${network}.7/24` } },
  }));
  await expect.poll(() => rig.node("pc").state).toBe("off");
  await rig.ask("pc", "wake");
  await expect.poll(() => rig.wol.packets[0]).toEqual({ mac: "3c:52:82:0a:1b:2c", from: `${rig.network}.1` });
  rig.restart();
  const sshd = await rig.bareHost(7);
  await ends(rig, "pc", succeeded);
  expect([rig.node("pc").state, rig.log("pc").length]).toEqual(["up", 1]);
  sshd.stop();
  await expect.poll(() => rig.node("pc").state).toBe("down");
});

test("a wake that times out raises an alarm, and a late boot is accepted and is nobody's button", async () => {
  const rig = await Rig.start(() => ({ power: { wakeWithin: "200ms" } }));
  (await rig.join("pc", 7)).sshd.stop();
  rig.setState("pc", "off");
  rig.power.request(rig.node("pc"), "wake", "pool lab", "a class begins");
  await ends(rig, "pc", { outcome: "failed" });
  expect([rig.node("pc").state, rig.alarms()]).toEqual(["off", ["wakeherd.wake-failed"]]);
  expect(rig.power.status(rig.node("pc")).wakeFailedAt).toBeGreaterThan(0);
  rig.setState("pc", "up");
  expect(rig.alarms()).toEqual([]);
  expect(rig.power.status(rig.node("pc"))).toMatchObject({ wakeFailedAt: undefined, keptOn: undefined });
});

test("a wake that arrives during a shutdown waits for `off`", async () => {
  const rig = await Rig.start();
  const { sshd } = await rig.join("pc", 7);
  const states = [];
  rig.core.fleet.on("state", ({ state }) => states.push(state));
  rig.onPacket = () => rig.setState("pc", "up");
  sshd.onOrder = (channel) => (channel.exit(0), channel.end());
  await rig.ask("pc", "shutdown");
  await expect.poll(() => sshd.orders).toHaveLength(1);
  expect(await rig.ask("pc", "wake")).toMatchObject([{ outcome: "pending", reason: "the node is stopping" }]);
  sshd.stop();
  await ends(rig, "pc", { action: "wake", ...succeeded });
  expect(states.slice(0, 4)).toEqual(["stopping", "off", "waking", "up"]);
});

test("wakes are staggered in each domain, and wait for no place or budget", async () => {
  const gate = { concurrency: 1, budgets: { all: { maxUnavailable: 1 } } };
  const rig = await Rig.start(() => ({ gate, power: { stagger: "1h" } }));
  for (const [index, name] of ["a1", "a2", "b1", "c1"].entries()) {
    await rig.join(name, 7 + index, { domain: name[0] });
    rig.setState(name, "off");
  }
  const codes = (await rig.ask("a1,a2,b1,c1", "wake")).map(({ code }) => code);
  expect(codes).toEqual(["sent", "stagger", "sent", "sent"]);
  expect(rig.node("a2").state).toBe("off");
});

test("a rule wakes a node that is down, which stays down until it is back", async () => {
  const rig = await Rig.start();
  await rig.join("pc", 7);
  rig.setState("pc", "down");
  rig.fire("pc", { type: "wake" });
  await expect.poll(() => rig.wol.packets.length).toBeGreaterThan(0);
  expect(rig.node("pc").state).toBe("down");
  rig.setState("pc", "up");
  await expect.poll(() => rig.log("pc")[0]).toMatchObject({ rule: "hot", ...succeeded });
});

test("a wake goes on to the BMC, whose password is on no command line", async () => {
  const rig = await Rig.start((made) => withBmc(made, { ipmiAfter: "200ms" }));
  const calls = fakeIpmitool(rig, "off");
  await rig.join("pc", 7);
  rig.setState("pc", "off");
  await rig.ask("pc", "wake");
  await expect.poll(() => calls()[1]).toBe("-I lanplus -H pc-bmc -p 623 -U admin -E chassis power on password=s3cret");
  expect(rig.wol.packets.length).toBeGreaterThan(0);
  rig.setState("pc", "up");
  await ends(rig, "pc", { ...succeeded, reason: expect.stringContaining("IPMI switched it on") });
  await expect.poll(() => rig.power.measured(rig.node("pc"))).toEqual({ watts: 142, by: "ipmi" });
});

test("a host is power-cycled only if a neighbour sees no ARP, and only once across a restart", async () => {
  const rig = await Rig.start(withBmc);
  const calls = fakeIpmitool(rig, "on");
  const remote = { subnet: "10.10.40.0/23" };
  const { mac } = await rig.join("pc", "10.10.40.7", remote);
  rig.setState("pc", "down");
  await rig.ask("pc", "power-cycle");
  await ends(rig, "pc", { outcome: "refused", reason: expect.stringContaining("no awake agent in its subnet") });
  const near = await rig.join("near", "10.10.40.8", remote);
  near.sees = { sight: "arp", staleMs: 300, mac };
  await rig.ask("pc", "power-cycle");
  await ends(rig, "pc", { outcome: "refused", reason: expect.stringContaining("still answers ARP") });
  expect(calls()).toEqual([]);

  near.sees = { sight: "dark", staleMs: 300 };
  rig.fire("pc", { type: "power-cycle" });
  await expect.poll(() => calls().at(-1)).toContain("power cycle");
  rig.restart();
  rig.setState("pc", "up");
  await ends(rig, "pc", { rule: "hot", ...succeeded });
  expect(calls()).toHaveLength(2);
});

test("a node that is off but answers ARP is silent, and is off again when that ends", async () => {
  const rig = await Rig.start();
  const remote = { subnet: "10.10.40.0/23" };
  const { mac } = await rig.join("pc", "10.10.40.7", remote);
  const near = await rig.join("near", "10.10.40.8", remote);
  near.sees = { sight: "arp", staleMs: 0, mac };
  rig.setState("pc", "off");
  await expect.poll(() => rig.node("pc").state).toBe("silent");
  expect(rig.power.status(rig.node("pc")).unwakeable).toMatch(/only ARP/);
  expect(rig.power.status(rig.node("pc")).keptOn.code).toBe("other-system");
  near.sees = { sight: "answers", staleMs: 0, mac: "02:99:99:99:99:99" };
  await expect.poll(() => rig.node("pc").state).toBe("off");
});

test("an aggregator and one more agent hold the coming wakes that the gate would let through", async () => {
  const maintenance = { works: { select: { nodes: "works" }, from: "2099-01-01T00:00", to: "2099-01-02T00:00" } };
  const rig = await Rig.start(() => ({ timeZone: "UTC", nodes: { safe: { protected: true } }, gate: { maintenance } }));
  for (const [index, name] of ["m1", "m2", "boss", "pc", "safe", "works"].entries()) await rig.join(name, 7 + index);
  rig.core.fleet.update(rig.node("boss"), { role: "aggregator" });
  const at = Date.parse("2099-01-01T08:00Z");
  rig.power.holdWakes(["pc", "safe", "works"].map((name) => ({ node: rig.node(name), at })));
  const held = () =>
    Object.fromEntries(notesOf(rig, "hold").map(({ to, wakes }) => [to, wakes.map(({ node }) => node)]));
  await expect.poll(held).toEqual({ boss: ["pc"], m1: ["pc"] });
  await rig.call("/gate/pause", {});
  await expect.poll(held).toEqual({ boss: [], m1: [] });
});

test("a node that reboots into another system during a wake is off once that system ends", async () => {
  const rig = await Rig.start(() => ({ power: { wakeWithin: "200ms" } }));
  const remote = { subnet: "10.10.40.0/23" };
  const { mac } = await rig.join("pc", "10.10.40.7", remote);
  const near = await rig.join("near", "10.10.40.8", remote);
  near.sees = { sight: "arp", staleMs: 0, mac };
  rig.setState("pc", "waking");
  rig.power.request(rig.node("pc"), "wake", "pool lab", "a class runs");
  await expect.poll(() => rig.node("pc").state).toBe("silent");
  near.sees = { sight: "dark", staleMs: 0 };
  await expect.poll(() => rig.node("pc").state).toBe("off");
});

test("a pool's wake of a node that is out of sight raises no further alarm", async () => {
  const rig = await Rig.start(() => ({ power: { wakeWithin: "200ms" } }));
  await rig.join("pc", 7);
  rig.setState("pc", "unknown");
  rig.power.request(rig.node("pc"), "wake", "pool lab", "a class begins");
  await ends(rig, "pc", { outcome: "failed" });
  expect([rig.wol.packets.length > 0, rig.node("pc").state, rig.alarms()]).toEqual([true, "unknown", []]);
});

test("a resume is no boot time, and one quick boot at most halves it", async () => {
  const rig = await Rig.start();
  await rig.join("pc", 7);
  const bootMsAfter = async (packets, comeUp) => {
    rig.setState("pc", "off");
    rig.onPacket = () => --packets === 0 && comeUp();
    await rig.ask("pc", "wake");
    await ends(rig, "pc", succeeded);
    return rig.power.status(rig.node("pc")).bootMs;
  };
  expect(await bootMsAfter(1, () => rig.setState("pc", "up"))).toBeUndefined();
  const slow = await bootMsAfter(8, () => boot(rig, "pc"));
  expect(await bootMsAfter(1, () => boot(rig, "pc"))).toBeGreaterThanOrEqual(slow / 2);
});

test("a node that was down is held on if it has started anew, and not if only its cable was out", async () => {
  const rig = await Rig.start();
  await rig.join("pc", 7);
  rig.setState("pc", "down");
  rig.setState("pc", "up");
  expect(rig.power.status(rig.node("pc")).keptOn).toBeUndefined();
  rig.setState("pc", "down");
  boot(rig, "pc");
  expect(rig.power.status(rig.node("pc")).keptOn.code).toBe("held");
});
