import { createHmac } from "node:crypto";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import ssh2 from "ssh2";
import { describe, expect, test } from "vitest";
import { HeldWakes } from "../../agent/power/held-wakes.ts";
import { countInhibitors, countUsers } from "../../agent/power/presence.ts";
import { energyMeter } from "../../agent/power/rapl.ts";
import { readCards } from "../../agent/power/report.ts";
import { collectorConfigSchema } from "../../collector/config.ts";
import { wattsIn } from "../../collector/power/ipmi.ts";
import { trustIn } from "../../collector/power/known-hosts.ts";
import { combineLooks } from "../../collector/power/lookout.ts";
import { Settings } from "../../collector/power/settings.ts";
import { SshSession } from "../../collector/power/ssh.ts";
import { inSubnet, subnetOf } from "../../shared/net/interfaces.ts";
import { macInArpTable } from "../../shared/power/look.ts";
import { broadcastOf } from "../../shared/power/magic-packet.ts";
import { scratch } from "../support/core.ts";
import { blobOf, newKey, SshServer } from "./ssh-server.ts";

function tree(files, root = scratch()) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

test("a broadcast address is the last of its subnet", () => {
  expect(broadcastOf(subnetOf("10.10.40.7/23"))).toBe("10.10.41.255");
  const property = fc.property(fc.ipV4(), fc.integer({ min: 8, max: 30 }), (address, prefix) => {
    const subnet = subnetOf(`${address}/${prefix}`);
    const number = (text) => text.split(".").reduce((sum, byte) => sum * 256 + parseInt(byte), 0);
    return (
      inSubnet(broadcastOf(subnet), subnet) && number(broadcastOf(subnet)) - number(subnet) === 2 ** (32 - prefix) - 1
    );
  });
  fc.assert(property, { seed: 21 });
});

describe("known_hosts", () => {
  const salt = Buffer.alloc(20, 1);
  const hashed = `|1|${salt.toString("base64")}|${createHmac("sha1", salt).update("10.0.0.7").digest("base64")}`;
  const file = [
    "PC1,other ssh-ed25519 named a comment",
    "# pc1 ssh-ed25519 comment",
    "",
    `  ${hashed}\tssh-rsa hashed`,
    "10.0.0.*,!10.0.0.8 ssh-rsa wild",
    "10.0.0.70 ssh-rsa longer",
    "[pc?]:2222 ssh-rsa ported",
    "@cert-authority * ssh-rsa authority",
    "@revoked * ssh-rsa bad",
  ];

  test.each(["\n", "\r\n"])("with line ends %j gives a host's keys and no others", (end) => {
    const text = `\uFEFF${file.join(end)}`;
    expect(trustIn(text, ["10.0.0.7", "pc1"], 22)).toEqual({ keys: ["named", "hashed", "wild"], revoked: ["bad"] });
    expect(trustIn(text, ["10.0.0.8", "pc2"], 22).keys).toEqual([]);
    expect(trustIn(text, ["10.0.0.7", "pc1"], 2222).keys).toEqual(["ported"]);
  });

  test("a server is asked for the type of key that is known, and a revoked key is refused", async () => {
    const sshd = new SshServer("127.5.23.1", 22_023);
    sshd.hostKeys.push(ssh2.utils.generateKeyPairSync("ecdsa", { bits: 384 }));
    await sshd.start();
    const [keys, { private: key }] = [[blobOf(sshd.hostKeys[1])], newKey()];
    const open = (revoked) => {
      const login = { user: "a", key: { reveal: () => key }, trust: { keys, revoked }, timeoutMs: 30_000 };
      return SshSession.open({ address: sshd.address, port: sshd.port, ...login }, new AbortController().signal);
    };
    (await open([])).close();
    await expect(open(keys)).rejects.toThrow(/is revoked/);
  });
});

describe("looks", () => {
  const plug = { reported: true, macs: ["aa"] };
  const near = (sight, mac) => ({ sight, staleMs: 5, mac });

  test.each([
    ["a firewall's refusal from afar, and no ARP", [{ sight: "answers" }, near("dark")], "dark"],
    ["an old entry, and no ARP", [near("arp", "aa"), near("dark")], "dark"],
    ["nothing from afar, but ARP", [{ sight: "dark" }, near("arp", "aa")], "arp"],
    ["one neighbour reaches it", [near("dark"), near("answers", "aa")], "answers"],
    ["another machine has its address", [{ sight: "answers" }, near("answers", "bb")], "dark"],
    ["nobody could send", [{ sight: "unsure" }], "unsure"],
  ])("%s", (_, looks, sight) => expect(combineLooks(looks, plug).sight).toBe(sight));

  test("only a complete ARP entry counts", () => {
    const table = `IP address       HW type     Flags       HW address            Mask     Device
10.0.0.7         0x1         0x0         02:00:00:00:00:07     *        eth0
10.0.0.70        0x1         0x2         02:00:00:00:00:70     *        eth0\n`;
    expect(["10.0.0.7", "10.0.0.70"].map((ip) => macInArpTable(table, ip))).toEqual([undefined, "02:00:00:00:00:70"]);
  });
});

describe("the agent", () => {
  test("counts people, and not greeters, managers, ended sessions or the collector", () => {
    const session = (user, kind, state = "active") => `USER=${user}\nSTATE=${state}\nCLASS=${kind}\n`;
    const login = (user, pid) => {
      const record = Buffer.alloc(process.arch === "arm64" ? 400 : 384);
      record.writeInt16LE(7);
      record.writeInt32LE(pid, 4);
      record.write(user, 44);
      return record;
    };
    const root = tree({
      "run/systemd/sessions/1": session("ana", "user", "online"),
      "run/systemd/sessions/2": session("root", "user-early"),
      "run/systemd/sessions/c1": session("gdm", "greeter"),
      "run/systemd/sessions/3": session("bo", "manager"),
      "run/systemd/sessions/4": session("cy", "user", "closing"),
      "run/systemd/sessions/5": session("wakeherd-power", "user"),
      "run/utmp": Buffer.concat([login("ana", 10), login("no-pam", 10), login("crashed", 11)]),
      "proc/10/stat": "",
    });
    expect(countUsers(join(root, "run"), join(root, "proc"))).toBe(3);
    expect([countUsers(root, root), countInhibitors(root)]).toEqual([NaN, NaN]);
  });

  test("counts the inhibitors that block", () => {
    const run = tree({
      "systemd/system/x": "",
      "systemd/inhibit/1": "WHAT=shutdown:sleep\nMODE=block\n",
      "systemd/inhibit/2": "WHAT=sleep\nMODE=delay\n",
      "systemd/inhibit/3": "WHAT=handle-power-key:handle-suspend-key\nMODE=block\n",
    });
    expect(countInhibitors(run)).toBe(1);
  });

  test("adds RAPL's packages and memory, across a wrap", () => {
    const zone = (id, name, energy) => ({
      [`class/powercap/intel-rapl:${id}/name`]: name,
      [`class/powercap/intel-rapl:${id}/energy_uj`]: `${energy}\n`,
      [`class/powercap/intel-rapl:${id}/max_energy_range_uj`]: "1000000",
    });
    const zones = (a, b, c) => ({ ...zone("0", "package-0", a), ...zone("0:0", "core", b), ...zone("0:1", "dram", c) });
    const sysfs = tree(zones(900_000, 0, 1000));
    const meter = energyMeter(sysfs);
    expect([meter(), energyMeter(scratch())()]).toEqual([NaN, NaN]);
    tree(zones(100_000, 50_000, 6000), sysfs);
    expect(meter()).toBe(205);
  });

  test("takes no reset of RAPL's counter for a wrap", () => {
    const zone = (energy) => ({
      "class/powercap/intel-rapl:0/name": "package-0",
      "class/powercap/intel-rapl:0/energy_uj": `${energy}\n`,
      "class/powercap/intel-rapl:0/max_energy_range_uj": "262143328850",
    });
    const sysfs = tree(zone(5e9));
    const meter = energyMeter(sysfs);
    expect([5e9, 1000, 8000].map((energy) => tree(zone(energy), sysfs) && meter())).toEqual([NaN, NaN, 7]);
  });

  test("reports the card under a bridge, by ethtool or else by its driver's flag", async () => {
    const sysfs = tree({
      "class/net/lo/address": "02:00:00:00:00:01\n",
      "class/net/eno1/address": "02:00:00:00:00:02\n",
      "class/net/eno1/device/power/wakeup": "disabled\n",
      "class/net/tap0/address": "02:00:00:00:00:03\n",
    });
    for (const lower of ["eno1", "tap0"]) symlinkSync(`../${lower}`, join(sysfs, `class/net/lo/lower_${lower}`));
    const macs = ["02:00:00:00:00:01", "02:00:00:00:00:02"];
    expect(await readCards(sysfs, "127.0.0.9")).toMatchObject([{ address: "127.0.0.9", macs, wakeOnLan: "off" }]);
    const says = (mode) => async () => `\tSupports Wake-on: pumbg\n\tWake-on: ${mode}\n`;
    expect(await readCards(sysfs, "127.0.0.9", says("g"))).toMatchObject([{ wakeOnLan: "on" }]);
    expect(await readCards(sysfs, "127.0.0.9", says("d"))).toMatchObject([{ wakeOnLan: "off" }]);
  });

  test("staggers and repeats held wakes, and drops those that are long past", () => {
    const start = 10_000_000;
    const wakes = [
      ["old", 0],
      ["a", start],
      ["b", start],
      ["later", start + 100_000],
    ];
    const held = new HeldWakes(
      wakes.map(([node, at]) => ({ node, at })),
      2000,
    );
    const sent = [];
    for (let second = 0; second < 99; second++) {
      for (const { node } of held.due(start + second * 1000)) sent.push(`${node}@${second}`);
    }
    expect(sent.join(" ")).toBe("a@0 b@2 a@15 b@17 a@30 b@32 a@45 b@47 a@60 b@62");
  });
});

test("a BMC with no meter gives no watts", () => {
  const reading = (watts, state) => `Instantaneous power reading: ${watts} Watts\nPower reading state is: ${state}`;
  const texts = [reading(90, "activated"), reading(90, "deactivated"), reading(0, "activated")];
  expect(texts.map(wattsIn)).toEqual([90, undefined, undefined]);
});

describe("the config", () => {
  function read(config) {
    const folder = tree({ "key.pub": newKey().public, password: "x" });
    const { power, nodes } = collectorConfigSchema(folder).parse(config);
    return new Settings(power, nodes);
  }

  test.each(["3c:52:82:0a:1b:2c", "3C-52-82-0A-1B-2C", "3c52.820a.1b2c", " 3C52820A1B2C"])(
    "takes the MAC %j",
    (mac) => {
      expect(read({ nodes: { pc: { mac } } }).of("pc").mac).toBe("3c:52:82:0a:1b:2c");
    },
  );

  test.each([
    [{ nodes: { pc: { mac: "3c:52:82" } } }, /not a MAC/],
    [{ nodes: { pc: { mac: "ff:ff:ff:ff:ff:ff" } } }, /no card has/],
    [{ nodes: { pc: { address: "10.0.0.7" } } }, /prefix length/],
    [{ nodes: { pc: { address: "10.0.0.0/24" } } }, /names a subnet/],
    [{ nodes: { "pc[1-2]": { mac: "02:00:00:00:00:01" } } }, /pc1 and pc2 the same MAC/],
    [{ nodes: { "pc[1-2]": { ipmi: { host: "bmc", password: { file: "password" } } } } }, /the same BMC/],
    [{ nodes: { pc: { ipmi: { host: "-o" } } } }, /host name/],
    [{ nodes: { pc: { ipmi: { host: "bmc" } } } }, /no IPMI password/],
    [{ power: { ipmi: { password: "in the open" } } }, /file or the environment/],
    [{ power: { ssh: { key: { file: "key.pub" } } } }, /not a private key/],
    [{ power: { ssh: { knownHosts: "missing" } } }, /missing does not exist/],
  ])("refuses %j", (config, fault) => expect(() => read(config)).toThrow(fault));
});
