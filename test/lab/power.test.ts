import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CHECKOUT } from "./daemon.ts";
import { ask as askApi } from "./failover-rig.ts";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";
import { PowerFixtures } from "./power-fixtures.ts";
import { until } from "./wait.ts";

// The collector, a server with a BMC and a host with no agent are on subnet 1. Two PCs are on subnet 2.

let lab, power, fleet, head, server, bare, pc1, pc2;

const rule = (name, nodes, conditions, type) => ({
  name,
  level: "act",
  select: { nodes },
  conditions,
  event: { type },
});
const when = (fact, operator, value) => ({ all: [{ fact, operator, value }] });

beforeAll(async () => {
  lab = await Lab.start();
  [[head, server, bare], [pc1, pc2]] = await Promise.all([
    lab.addHosts(["head", "server", "bare"]),
    lab.addHosts(["pc1", "pc2"], { subnets: [2] }),
  ]);
  power = await PowerFixtures.start(lab, head);
  await power.equip([server, bare, pc1, pc2]);
  await power.trust(bare);
  power.deaf.add(server);
  // A virtual card has no Wake-on-LAN setting for the root effector to read.
  for (const host of [pc1, pc2]) {
    await host.write("/usr/local/sbin/ethtool", "#!/bin/sh\nprintf '\\tSupports Wake-on: pumbg\\n\\tWake-on: g\\n'\n");
    await host.exec(`chmod +x /usr/local/sbin/ethtool; mkdir -p /srv/sys/class/net/eth0/device`);
    await host.write("/srv/sys/class/net/eth0/address", host.cards[0].mac);
  }
  const nodes = {
    server: { ipmi: await power.addBmc(server) },
    bare: { mac: bare.cards[0].mac, address: `${bare.address}/24` },
  };
  const rules = { "hung.json": rule("hung", "server", when("node.state", "equal", "down"), "power-cycle") };
  const dropIns = "/etc/systemd/system/wakeherd-collector.service.d";
  await head.exec(`install -D -m 644 -t ${dropIns} ${CHECKOUT}/systemd/power/ping.conf`);
  fleet = await Fleet.start(head, {
    config: { power: { ...power.config, lookEvery: "2s", hold: "0s" }, nodes },
    rules,
  });
  const setup = { flags: ["--sysfs", "/srv/sys"], config: { periods: { power: "1s", uptime: "1s" } } };
  await fleet.join([pc1], setup);
  await Promise.all([fleet.join([pc2], setup), fleet.join([server]), fleet.join([head])]);
  // A node is up a moment before it has reported its cards.
  const mayGoOff = async (name) => (await head.run(["wakeherd", "shutdown", name, "--dry-run"])).status === 0;
  for (const name of ["pc1", "pc2", "server"]) await until(`${name} could be woken again`, () => mayGoOff(name));
  // Its BMC could wake it even before that.
  const hasKeys = async () => (await askApi(fleet, "/switches?nodes=server"))[0].hostKeys.length > 0;
  await until("the server has reported its host keys", hasKeys);
});
afterAll(() => lab?.end());

async function ask(...words) {
  const { stdout, stderr } = await head.run(["wakeherd", ...words, "--json"]);
  return stdout ? JSON.parse(stdout)[0] : { outcome: stderr };
}
const stateOf = async (host) => (await fleet.node(host)).state;
const actionsOn = async (host) => (await fleet.cli("actions")).filter(({ node }) => node === host.name);
const lastAction = async (host) => (await actionsOn(host)).at(-1);
const succeeded = { outcome: "succeeded" };

async function addRule(content) {
  await head.write(`/etc/wakeherd/rules/${content.name}.json`, content);
  return () => head.exec(`rm /etc/wakeherd/rules/${content.name}.json`);
}

// Each story has its own hosts, so they run side by side.
describe.concurrent("power", () => {
  test("in another subnet, an aggregator hands over and powers off, and a neighbour wakes it", async ({ expect }) => {
    expect(await fleet.node(pc1)).toMatchObject({ role: "aggregator" });
    expect(await ask("shutdown", "pc1")).toMatchObject(succeeded);
    await expect.poll(() => pc1.on).toBe(false);
    expect([await stateOf(pc1), (await fleet.node(pc2)).role]).toEqual(["off", "aggregator"]);

    expect(await ask("shutdown", "pc2")).toMatchObject({ outcome: "refused", code: "unwakeable" });
    expect(await ask("wake", "pc1")).toMatchObject({ ...succeeded, reason: expect.stringContaining("pc2 sent") });
    expect(new Set(power.packets.filter(({ host }) => host === "pc1").map(({ from }) => from))).toEqual(
      new Set([pc2.address]),
    );
    expect((await fleet.states(pc1)).slice(-4)).toEqual(["stopping", "off", "waking", "up"]);

    // Its agent has reported the new key, and now a rule waits for a user and an inhibitor.
    await power.newHostKey(pc1);
    const logOut = await power.logIn(pc1);
    await pc1.exec("systemd-run --quiet --unit=backup systemd-inhibit --who=backup sleep 1h");
    const removeRule = await addRule(rule("night", "pc1", when("uptime.seconds", "greaterThan", 0), "shutdown"));
    await expect.poll(() => lastAction(pc1)).toMatchObject({ outcome: "pending", code: "user" });
    await logOut();
    await expect.poll(() => lastAction(pc1)).toMatchObject({ outcome: "pending", code: "inhibitor" });
    expect(pc1.on).toBe(true);
    await pc1.exec("systemctl stop backup");
    await expect.poll(() => lastAction(pc1)).toMatchObject({ rule: "night", ...succeeded });
    await removeRule();
    await expect.poll(() => pc1.on).toBe(false);

    // Somebody starts its other system, which has no agent and drops all but ARP.
    const heal = await lab.network.block([head, pc2], [pc1]);
    await lab.holder.exec(`ip -netns pc1 -batch /run/lab/pc1/network-up`);
    await expect
      .poll(() => fleet.node(pc1))
      .toMatchObject({ state: "silent", stateReason: expect.stringMatching(/ARP/) });
    await lab.holder.exec(`ip -netns pc1 -batch /run/lab/pc1/network-down`);
    await heal();
    await expect.poll(() => stateOf(pc1)).toBe("off");
  });

  test("a host that ignores WOL is started by its BMC, and power-cycled only once it is dark", async ({ expect }) => {
    await server.agent.signal("STOP");
    expect(await ask("shutdown", "server")).toMatchObject(succeeded);
    await expect.poll(() => server.on).toBe(false);
    expect(await ask("wake", "server")).toMatchObject({ ...succeeded, reason: expect.stringContaining("IPMI") });
    expect(power.packets).toContainEqual({ host: "server", from: head.address });
    expect(power.bmcOrders).toEqual(["server power 1"]);

    const boot = await server.bootId();
    const heal = await lab.network.block([head, bare, pc1, pc2], [server]);
    await expect
      .poll(() => lastAction(server))
      .toMatchObject({ action: "power-cycle", outcome: "refused", reason: expect.stringContaining("answers ARP") });
    await server.disconnect();
    await heal();
    expect(await server.bootId()).toBe(boot);
    expect(await ask("power-cycle", "server")).toMatchObject(succeeded);
    expect(await server.bootId()).not.toBe(boot);
    expect(power.bmcOrders).toEqual(["server power 1", "server power 0", "server power 1"]);
  });

  test("a host with no agent is asked over SSH, and only with a known key", async ({ expect }) => {
    const ssh = (command) =>
      head.run(`install -m 600 /etc/wakeherd/power-key /root/key
        ssh -i /root/key -o UserKnownHostsFile=/etc/wakeherd/known_hosts wakeherd-power@${bare.address} '${command}'`);
    expect(await ssh("touch /tmp/x")).toMatchObject({ status: 2, stderr: expect.stringContaining("can only") });

    await expect.poll(() => stateOf(bare)).toBe("up");
    await power.newHostKey(bare);
    expect(await ask("shutdown", "bare")).toMatchObject({
      outcome: "refused",
      reason: expect.stringMatching(/new host key, SHA256:/),
    });
    await power.trust(bare);

    const logOut = await power.logIn(bare);
    const removeRule = await addRule(rule("idle", "bare", when("node.state", "equal", "up"), "shutdown"));
    await expect.poll(() => lastAction(bare)).toMatchObject({ code: "user", reason: "a user is logged in: ana" });
    await logOut();
    await expect.poll(() => lastAction(bare)).toMatchObject({ rule: "idle", ...succeeded });
    await removeRule();
    await expect.poll(() => bare.on).toBe(false);
    // From now on only a ping shows that it is up.
    const noTcp = "table inet mute { chain arriving { type filter hook input priority 0; meta l4proto tcp drop; }; }";
    await lab.holder.exec(["nsenter", "--net=/run/netns/bare", "nft", noTcp]);
    expect(await ask("wake", "bare", "--for", "1h")).toMatchObject(succeeded);
    expect([bare.on, await stateOf(bare)]).toEqual([true, "up"]);
  });
});

test("none of it raised an alarm", async () => {
  expect((await fleet.cli("alerts")).filter(({ level }) => level === "alarm" || level === "warn")).toEqual([]);
});
