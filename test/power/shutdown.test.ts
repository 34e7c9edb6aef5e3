import { describe, expect, test } from "vitest";
import { Rig } from "./rig.ts";
import { blobOf, IDLE, newKey } from "./ssh-server.ts";

const POWEROFF = "wakeherd-power poweroff";
const succeeded = { outcome: "succeeded" };
const shutdown = { type: "shutdown" };

async function oneNode(config = {}, card) {
  const rig = await Rig.start(() => config);
  const agent = await rig.join("pc", 7, card);
  const ends = (outcome) => expect.poll(() => rig.last("pc")).toMatchObject(outcome);
  return { rig, agent, sshd: agent.sshd, ends };
}

describe("after the command", () => {
  test.each([
    ["resets", (_, client) => client._sock.resetAndDestroy()],
    ["goes silent", () => {}],
  ])("SSH %s, and the node is off only once it is dark", async (_, onOrder) => {
    const { rig, sshd, ends } = await oneNode({ power: { ssh: { timeout: "2s" } } });
    sshd.onOrder = onOrder;
    await rig.ask("pc", "shutdown");
    await expect.poll(() => sshd.orders).toEqual([POWEROFF]);
    expect([rig.node("pc").state, rig.last("pc").outcome]).toEqual(["stopping", "pending"]);
    sshd.stop();
    await ends(succeeded);
    expect([rig.node("pc").state, rig.alarms(), sshd.sources[0]]).toEqual(["off", [], `${rig.network}.1`]);
  });

  test("status 1 fails with what the host said, and a schedule backs off and warns", async () => {
    const { rig, sshd, ends } = await oneNode();
    sshd.onOrder = (channel) => (
      channel.stderr.write("sudo: a password is required\n"),
      channel.exit(1),
      channel.end()
    );
    rig.power.request(rig.node("pc"), "shutdown", "pool lab", "it is idle");
    await ends({ outcome: "failed", by: "pool lab", reason: expect.stringMatching(/status 1: sudo: a password/) });
    expect([rig.node("pc").state, rig.alarms()]).toEqual(["up", ["wakeherd.shutdown-failed"]]);
    expect(rig.power.status(rig.node("pc"))).toMatchObject({ underway: undefined, keptOn: { code: "backoff" } });
  });

  test("a host that stays on fails at the deadline", async () => {
    const { rig, sshd, ends } = await oneNode({ power: { offWithin: "100ms" } });
    sshd.onOrder = (channel) => (channel.exit(0), channel.end());
    await rig.ask("pc", "shutdown");
    await ends({ outcome: "failed", reason: expect.stringMatching(/still answers$/) });
    expect(rig.node("pc").state).toBe("up");
  });

  test("a host that boots again fails at once", async () => {
    const { rig, sshd, ends } = await oneNode();
    sshd.onOrder = (channel) => (rig.core.fleet.update(rig.node("pc"), { machineBoot: "next" }), channel.close());
    await rig.ask("pc", "shutdown");
    await ends({ outcome: "failed", reason: expect.stringMatching(/^it has started again/) });
    expect(rig.node("pc").state).toBe("up");
  });

  test("a restarted collector only watches", async () => {
    const { rig, sshd, ends } = await oneNode();
    sshd.onOrder = () => {};
    await rig.ask("pc", "shutdown");
    await expect.poll(() => sshd.orders).toHaveLength(1);
    rig.restart();
    sshd.stop();
    await ends(succeeded);
    expect([sshd.orders.length, rig.log("pc").length, rig.node("pc").state]).toEqual([1, 1, "off"]);
  });
});

describe("the host's identity", () => {
  test("a new host key is refused, until its agent reports it", async () => {
    const { rig, agent, sshd, ends } = await oneNode();
    sshd.stop();
    sshd.hostKeys = [newKey()];
    await sshd.start();
    await rig.ask("pc", "shutdown");
    await ends({ outcome: "refused", reason: expect.stringMatching(/new host key, SHA256:\S{43},/) });
    expect(sshd.commands).toEqual([]);
    agent.report.hostKeys = sshd.hostKeys.map(blobOf);
    await rig.ask("pc", "shutdown", { suspend: true });
    await ends(succeeded);
    expect(sshd.orders).toEqual(["wakeherd-power suspend"]);
  });

  test("an address that leads to another node is refused, though the key fits", async () => {
    const { rig, sshd, ends } = await oneNode();
    await rig.join("db", 8);
    sshd.status = `${IDLE}boot=boot-db\n`;
    await rig.ask("pc", "shutdown", { force: true });
    await ends({ outcome: "refused", reason: "its address leads to db" });
    expect(sshd.orders).toEqual([]);
  });

  test("an agent that reports the address and key of a machine without one cannot have that switched off", async () => {
    const { rig, sshd, ends } = await oneNode();
    sshd.status = `${IDLE}boot=boot-of-a-file-server\n`;
    await rig.ask("pc", "shutdown", { force: true });
    await ends({ outcome: "refused", reason: "its address leads to another machine than its agent's" });
    expect(sshd.orders).toEqual([]);
  });
});

describe("an automatic shutdown", () => {
  test("leaves on a machine from which the silent agent never reported, which a person may switch off", async () => {
    const { rig, sshd, ends } = await oneNode();
    sshd.status = `${IDLE}boot=another-boot\n`;
    rig.setState("pc", "silent");
    rig.fire("pc", shutdown);
    await ends({ outcome: "refused", reason: expect.stringContaining("only a person may switch that off") });
    expect(sshd.orders).toEqual([]);
    await rig.ask("pc", "shutdown", { force: true });
    await expect.poll(() => sshd.orders).toEqual(["wakeherd-power poweroff"]);
  });

  test("waits in one log entry for each sign of use, from the agent or over SSH", async () => {
    const { rig, sshd, ends } = await oneNode();
    rig.report("pc", 2, 1);
    rig.fire("pc", shutdown);
    await ends({ outcome: "pending", code: "user", reason: "2 users are logged in" });
    rig.report("pc", 0, 1);
    await ends({ code: "inhibitor" });
    expect(sshd.commands).toEqual([]);
    sshd.status = "users=1\nwho=ana\ninhibitors=0\nload=0\n";
    rig.report("pc", 0, 0);
    await ends({ code: "user", reason: "a user is logged in: ana" });
    sshd.status = "users=0\ninhibitors=0\nload=1.00\n";
    await ends({ code: "load" });
    sshd.status = "sh: wakeherd-power: not found\n";
    await ends({ code: "use-unknown" });
    expect(sshd.orders).toEqual([]);
    sshd.status = IDLE;
    await ends(succeeded);
    expect(rig.log("pc")).toHaveLength(1);
  });

  test("as an emergency passes users, budgets, a storm and a card that cannot wake, but not stale data", async () => {
    const gate = { budgets: { all: { maxUnavailable: 0 } }, stormBrake: { overNodes: 0, overPercent: 10 } };
    const { rig, sshd, ends } = await oneNode({ gate, power: { suspend: true } }, { wakeOnLan: "off" });
    await rig.join("other", 8);
    rig.setState("other", "down");
    rig.report("pc", 1, 1);
    sshd.status = "users=1\ninhibitors=1\nload=9\n";
    rig.fire("pc", shutdown);
    await ends({ outcome: "refused", code: "storm" });
    await rig.call("/gate/pause", {});
    rig.fire("pc", { ...shutdown, emergency: true });
    await ends({ code: "paused" });
    rig.fire("pc", { ...shutdown, emergency: true }, "unknown");
    await rig.call("/gate/resume", {});
    await rig.ask("other", "reboot");
    expect(rig.last("pc").code).toBe("paused");
    rig.fire("pc", { ...shutdown, emergency: true });
    await ends(succeeded);
    expect(sshd.orders).toEqual([POWEROFF]);
  });

  test("waits for the handover, and is called off if it is withdrawn meanwhile", async () => {
    const { rig, sshd, ends } = await oneNode();
    await rig.join("heir", 8);
    rig.core.fleet.update(rig.node("pc"), { role: "aggregator" });
    rig.power.request(rig.node("pc"), "shutdown", "pool lab", "it is idle");
    await expect.poll(() => rig.notes).toContainEqual(expect.objectContaining({ to: "pc", type: "report" }));
    expect([rig.bars.get("pc"), sshd.commands]).toEqual(["it is being switched off", []]);
    rig.power.withdraw(rig.node("pc"));
    rig.core.fleet.update(rig.node("pc"), { role: "member" });
    await ends({ outcome: "refused", code: "lapsed" });
    expect([rig.bars.get("pc"), sshd.orders, rig.node("pc").state]).toEqual([undefined, [], "up"]);
  });

  test("that waits out a pause is dropped by a restart", async () => {
    const { rig, sshd, ends } = await oneNode();
    await rig.call("/gate/pause", {});
    for (const _ of [1, 2]) rig.power.request(rig.node("pc"), "shutdown", "pool lab", "it is idle");
    await ends({ outcome: "pending", code: "paused", why: "it is idle" });
    rig.restart();
    await rig.call("/gate/resume", {});
    await ends({ outcome: "refused", code: "lapsed" });
    expect([rig.log("pc").length, sshd.commands]).toEqual([1, []]);
  });

  test("spares a node that a person switched on, by command or by its button", async () => {
    const { rig, ends } = await oneNode();
    const keptOn = () => rig.power.status(rig.node("pc")).keptOn;
    expect(keptOn()).toBeUndefined();
    await rig.ask("pc", "wake", { for: "3h" });
    await ends({ ...succeeded, reason: "it is on already, and is held on for 3h" });
    await rig.ask("pc", "wake");
    await ends(succeeded);
    rig.restart();
    rig.setState("pc", "up");
    expect(Date.parse(/until (\S+),/.exec(keptOn().reason)[1]) - Date.now()).toBeGreaterThan(2.9 * 3_600_000);
    await rig.ask("pc", "wake", { for: "0s" });
    await expect.poll(keptOn).toBeUndefined();
    rig.setState("pc", "off");
    rig.setState("pc", "up");
    expect(keptOn()).toMatchObject({ code: "held", reason: expect.stringContaining("whoever switched it on") });
  });
});

describe("the last way to wake", () => {
  const remote = { subnet: "10.10.40.0/23" };
  const keptOn = (rig, name) => rig.power.status(rig.node(name)).keptOn?.code;

  test.each([
    ["off", {}, "unwakeable"],
    ["unknown", {}, "unwakeable"],
    ["unknown", { mac: "02:00:00:00:00:01" }, undefined],
    ["off", { mac: "02:00:00:00:00:01" }, "unwakeable"],
    ["off", { wakeOnLan: true }, undefined],
    ["off", { wakeable: true }, undefined],
    ["off", { ipmi: { host: "127.0.0.1", password: { env: "PATH" } } }, undefined],
    ["on", { wakeable: false }, "unwakeable"],
    ["on", { protected: true }, "protected"],
  ])("a card that is %s, with %j: %s", async (wakeOnLan, pc, code) => {
    const { rig } = await oneNode({ nodes: { pc } }, { wakeOnLan });
    expect(keptOn(rig, "pc")).toBe(code);
  });

  test("a node that could itself be woken stays on for a neighbour that could not", async () => {
    const rig = await Rig.start(() => ({ nodes: { a: { wakeable: true } } }));
    await rig.join("a", "10.10.40.7", remote);
    await rig.join("b", "10.10.41.7", remote);
    expect([keptOn(rig, "a"), keptOn(rig, "b")]).toEqual([undefined, undefined]);
    rig.setState("b", "off");
    expect(keptOn(rig, "a")).toBe("last-sender");
  });

  test("of two senders that are asked at once, one stays", async () => {
    const rig = await Rig.start();
    await rig.join("a", "10.10.40.7", remote);
    await rig.join("b", "10.10.41.7", remote);
    // It waits for its handover, so that no connection is tried.
    await rig.join("heir", 9);
    for (const name of ["a", "b"]) rig.core.fleet.update(rig.node(name), { role: "aggregator" });
    await rig.ask("a,b", "shutdown");
    await expect.poll(() => rig.last("b")).toMatchObject({ outcome: "refused", code: "unwakeable" });
    expect([...rig.bars.keys()]).toEqual(["a"]);
  });
});
