import { afterAll, beforeAll, expect, test } from "vitest";
import { lend } from "./failover-rig.ts";
import { LIBFAKETIME, OWN_CLOCK } from "./faketime.ts";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";
import { PowerFixtures } from "./power-fixtures.ts";

// Each test breaks several things that have nothing to do with each other, and expects those findings and no others.

const DATA = "/var/lib/wakeherd-agent";
/** A veth cannot wake anything, so the card's driver is a stand-in. */
const ETHTOOL = `#!/bin/sh
if [ "$1 $2 $3" = "-s eth0 wol" ]; then echo "$4" >/etc/wol; else echo "Wake-on: $(cat /etc/wol)"; fi
`;

let lab, fleet, head, pc1, pc2;

const setClock = (seconds) => pc2.exec(`echo +${seconds} >/etc/next; mv /etc/next /etc/faketimerc`);

async function doctor(host, ...words) {
  const clock = host === pc2 ? Object.entries(OWN_CLOCK).map((pair) => pair.join("=")) : [];
  const { status, stdout, stderr } = await host.run(["env", ...clock, "wakeherd", "doctor", ...words, "--json"]);
  if (!stdout) throw new Error(stderr);
  const all = JSON.parse(stdout);
  const troubles = all.filter(({ verdict }) => verdict === "fault" || verdict === "warning");
  const lines = troubles.map(({ verdict, check, nodes, message }) => `${verdict} ${check} ${nodes ?? "-"}: ${message}`);
  return { status, all, troubles, lines };
}

/** Waits until the doctor on a host finds just these, and gives them. */
async function finds(host, patterns, ...words) {
  let report;
  await expect
    .poll(async () => (report = await doctor(host, ...words)).lines, { interval: 1000 })
    .toEqual(patterns.map((pattern) => expect.stringMatching(pattern)));
  expect(report.status).toBe(Number(report.troubles.some(({ verdict }) => verdict === "fault")));
  return report.troubles;
}

const allWell = () => Promise.all([finds(head, []), finds(pc2, [])]);

async function carryOut(host, troubles, ...checks) {
  for (const check of checks) await host.exec(troubles.find((each) => each.check === check).command);
}

async function firewall(host, match) {
  const nft = (script) => lab.holder.exec(["nsenter", `--net=/run/netns/${host.name}`, "nft", script]);
  await nft(`table inet wall { chain in { type filter hook input priority 0; iifname != lo ${match} drop; }; }`);
  return () => nft("delete table inet wall");
}

beforeAll(async () => {
  lab = await Lab.start();
  [head, pc1, pc2] = await lab.addHosts(["head", "pc1", "pc2"]);
  const power = await PowerFixtures.start(lab, head);
  await power.equip([pc1, pc2]);
  for (const host of [pc1, pc2]) {
    await host.write("/usr/sbin/ethtool", ETHTOOL);
    await host.write("/srv/sys/class/net/eth0/address", host.cards[0].mac);
    await host.exec(`
      chmod +x /usr/sbin/ethtool; echo g >/etc/wol; mkdir /srv/sys/class/net/eth0/device
      mkdir ${DATA}; mount -t tmpfs -o size=8m tmpfs ${DATA}`);
  }
  await lend(pc2, LIBFAKETIME);
  await setClock(0);
  const config = {
    power: power.config,
    history: { maxSize: "10MB" },
    nodes: { pc2: { aggregator: false } },
    // There is no pc3, so both stay on, though the pool is one that switches.
    pools: { lab: { nodes: "pc[1-3]", keepAwake: 2 } },
  };
  fleet = await Fleet.start(head, { config, rules: {} });
  const setup = { config: { probes: ["load"], spool: { megabytes: 1 } }, flags: ["--sysfs", "/srv/sys"] };
  await Promise.all([fleet.join([pc1], setup), fleet.join([pc2], { ...setup, environment: OWN_CLOCK })]);
});

afterAll(() => lab?.end());

test("a sound fleet passes every check, from the collector and on a node", async () => {
  const passed = async (host) =>
    new Set((await doctor(host)).all.flatMap(({ verdict, check }) => (verdict === "ok" ? check : [])));
  const checks = ["agent", "ports", "multicast", "clock", "wol", "ssh", "effector", "disk"];
  for (const host of [head, pc2]) await expect.poll(() => passed(host), { interval: 2000 }).toEqual(new Set(checks));
  await allWell();
});

test("no multicast, a wrong clock, WOL off, no sshd, no effector socket and a full disk", async () => {
  const passMulticast = await lab.network.dropMulticast([pc2]);
  await setClock(3600);
  await pc2.exec(`systemctl stop ssh; cat /dev/zero >${DATA}/filler || true`);
  await pc1.exec("systemctl stop wakeherd-effector.socket");
  await pc2.exec("ethtool -s eth0 wol d");
  const expected = (who) => [
    `^warning multicast ${who}: no aggregator answers`,
    `^fault clock ${who}: it is over a minute`,
    `^fault wol ${who}: Wake-on-LAN is off on eth0`,
    `^fault ssh ${who}: (sshd is not running|its SSH server is out of reach)`,
    `^fault disk ${who}: the disk .* is full`,
  ];
  // Without its effector, pc1 cannot read its card either.
  const noEffector = "^fault effector pc1: the root effector does not answer";
  const inFleet = expected("pc2").toSpliced(4, 0, noEffector).toSpliced(2, 1, "^fault wol", "^fault wol");
  const [seen, own] = await Promise.all([finds(head, inFleet), finds(pc2, expected("-"))]);
  expect(seen.map(({ message }) => message).join()).toMatch(/Wake-on-LAN is off on eth0/);
  expect(own.find(({ check }) => check === "clock").detail).toMatch(/^(1h|1h\ds|59m5\ds) ahead$/);

  await carryOut(pc2, own, "wol", "ssh");
  await carryOut(pc1, seen, "effector");
  // The lab's hosts share the machine's clock, which no test may set.
  await Promise.all([setClock(0), passMulticast(), pc2.exec(`rm ${DATA}/filler`)]);
  await allWell();
});

test("closed ports, a key that is not let in, a config that anybody may write and a folder that is shut", async () => {
  const opens = await Promise.all([
    firewall(head, `ether saddr ${pc2.cards[0].mac} tcp dport 7412 tcp flags syn`),
    firewall(pc1, `ether saddr ${pc2.cards[0].mac} tcp dport 7413 tcp flags syn`),
    firewall(pc2, "udp dport 7413"),
  ]);
  await pc2.exec(
    `: >/var/lib/wakeherd-power/.ssh/authorized_keys; chmod o+w /etc/wakeherd/agent.jsonc; chmod 500 ${DATA}`,
  );
  await pc1.exec("rm /etc/sudoers.d/wakeherd-power");
  const [seen, own] = await Promise.all([
    finds(head, [
      "^fault ports pc2: the collector is out of reach on 7412/tcp",
      "^fault ports pc2: the aggregator is out of reach on 7413/tcp",
      "^warning ports pc2: the collector cannot reach its agent on 7413/udp",
      "^fault ssh (pc1: .* sudo would not|pc2: it does not accept)",
      "^fault ssh (pc1: .* sudo would not|pc2: it does not accept)",
      "^fault effector pc2: the root effector refuses",
      "^fault disk pc2: the agent cannot write",
    ]),
    finds(pc2, [
      "^fault ports -: the aggregator is out of reach",
      "^fault ports -: the collector is out of reach",
      "^fault ssh -: .* no authorized key",
      "^fault effector -: the root effector refuses",
      "^fault disk -: the agent cannot write",
    ]),
  ]);

  expect(own.find(({ check }) => check === "effector").detail).toContain("chmod go-w /etc/wakeherd/agent.jsonc");

  for (const host of [pc1, pc2]) {
    await host.exec(seen.find(({ check, nodes }) => check === "ssh" && nodes === host.name).command);
  }
  await carryOut(pc2, own, "effector");
  await Promise.all([...opens.map((open) => open()), pc2.exec(`chmod 700 ${DATA}`)]);
  await allWell();
});

test("a host key that the agent cannot read, and then a stopped agent and collector", async () => {
  await pc2.exec("chmod 600 /etc/ssh/ssh_host_*_key.pub");
  const [, own] = await Promise.all([
    finds(head, ["^fault ssh pc2: .* cannot be trusted"], "pc2"),
    finds(pc2, ["^fault ssh -: the agent finds no public host key"]),
  ]);
  await carryOut(pc2, own, "ssh");
  await finds(head, [], "pc2");

  await pc2.agent.stop();
  await head.collector.stop();
  const [seen, stopped] = await Promise.all([
    finds(head, ["^fault collector -: it does not answer"]),
    finds(pc2, ["^fault agent -: no agent is running", "^fault ports -: the collector is out of reach"]),
  ]);
  await carryOut(head, seen, "collector");
  await carryOut(pc2, stopped, "agent");
  await fleet.untilUp([pc1, pc2]);
  await allWell();
  // The pool may have tried to wake the node whose agent was stopped.
  expect((await fleet.cli("actions")).filter(({ action }) => action !== "wake")).toEqual([]);
});
