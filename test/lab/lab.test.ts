import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { createServer } from "node:http";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { labFile } from "./holder.ts";
import { Lab } from "./lab.ts";

// A fault that the lab failed to cause would let every test of the product's recovery pass.

let lab, full, near, far;

beforeAll(async () => {
  lab = await Lab.start();
  [full, near, far] = await Promise.all([
    lab.addHost("full"),
    lab.addHost("near", { light: true }),
    lab.addHost("far", { light: true, subnets: [2] }),
  ]);
});
afterAll(() => lab?.end());

const pings = async (from, address) => (await from.run(["ping", "-c1", "-W1", address])).status === 0;

/** Counts the echo requests that have reached a host, whether or not its answers got back. */
const echoesAt = async (host) => Number(await host.exec("nstat -asz IcmpInEchos | awk '/Icmp/ { print $2 }'"));

test("a command runs among its host's processes, and ends although it is stopped and resumed, as at shutdown", async () => {
  const resumeOnceStopped = "until ps -o stat= $$ | grep -q T; do sleep 0.1; done; kill -CONT $$";
  expect(await full.exec(`(${resumeOnceStopped}) & kill -STOP $$; cat /proc/$$/comm /proc/1/comm`)).toBe("sh\nsystemd");
});

test("hosts reach each other across the router, over IPv4 and IPv6, and have no route out", async () => {
  await expect.poll(() => pings(full, far.address)).toBe(true);
  await expect.poll(() => pings(full, far.cards[0].address6)).toBe(true);
  expect((await full.run("ping -c1 -W5 10.99.0.1")).stdout).toContain("From 10.1.0.1 icmp_seq=1 Destination Net");
  expect(await full.exec("systemctl is-system-running")).toBe("running");
  expect(await near.exec("hostname")).toBe("near");
  expect(await full.exec("readlink /proc/1/ns/pid")).not.toBe(readlinkSync("/proc/self/ns/pid"));
});

test("a pulled cable, a partition and total loss each cut a host off until healed", async () => {
  const { network } = lab;
  const faults = [
    () => network.pullCable(near),
    () => network.partition([full], [near]),
    () => network.lose(100, [near]),
  ];
  for (const cause of faults) {
    const heal = await cause();
    expect(await pings(full, near.address)).toBe(false);
    await heal();
    await expect.poll(() => pings(full, near.address)).toBe(true);
  }
});

test("a block works one way", async () => {
  onTestFinished(await lab.network.block([full], [near]));
  const [atFull, atNear] = [await echoesAt(full), await echoesAt(near)];
  await Promise.all([pings(full, near.address), pings(near, full.address)]);
  expect([await echoesAt(full), await echoesAt(near)]).toEqual([atFull + 1, atNear]);
});

test("multicast stays in its subnet, and can be dropped alone", async () => {
  await pings(full, "224.0.0.1");
  const [atNear, atFar] = [await echoesAt(near), await echoesAt(far)];
  await pings(full, "224.0.0.1");
  expect([await echoesAt(near), await echoesAt(far)]).toEqual([atNear + 1, atFar]);
  onTestFinished(await lab.network.dropMulticast([near]));
  await pings(full, "224.0.0.1");
  expect(await echoesAt(near)).toBe(atNear + 1);
  expect(await pings(full, near.address)).toBe(true);
});

test("a host can lose its addresses and get new ones", async () => {
  const old = far.address;
  await far.disconnect();
  expect(await far.exec("ip -brief address show eth0 scope global")).not.toContain(old);
  await far.connect(99);
  await expect.poll(() => pings(full, "10.2.0.99")).toBe(true);
  expect(await pings(full, old)).toBe(false);
});

test("a port can be linked in either direction", async () => {
  await full.exec("systemctl start nginx");
  expect(await (await fetch(`http://127.0.0.1:${await full.reach(80)}/`)).text()).toContain("nginx");

  const server = createServer((_, response) => response.end("from the test")).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  await near.offer(server.address().port);
  expect(await near.exec(`curl -s http://127.0.0.1:${server.address().port}/`)).toBe("from the test");
});

test("a host keeps its disk and gets a new boot id through a reboot, a shutdown and a power cut", async () => {
  await full.write("/srv/kept", "yes");
  const bootIds = new Set([await full.bootId()]);
  await full.reboot();
  bootIds.add(await full.bootId());
  for (const switchOff of [() => full.shutDown(), () => full.cutPower()]) {
    await switchOff();
    expect(await pings(near, full.address)).toBe(false);
    await expect(full.exec("true")).rejects.toThrow("full is not running");
    await full.boot();
    bootIds.add(await full.bootId());
    await expect.poll(() => pings(near, full.address)).toBe(true);
  }
  expect(bootIds.size).toBe(4);
  expect(await full.exec("cat /srv/kept")).toBe("yes");
});

test("a second lab leaves nothing behind when its test process is killed", async () => {
  const script = `
    const { Lab } = await import(${JSON.stringify(labFile("lab.ts"))});
    const host = await (await Lab.start()).addHost("full");
    console.log(await host.exec("readlink /proc/1/ns/pid"));`;
  const child = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const namespace = String(await once(child.stdout, "data")).trim();
  const inHost = (pid) => {
    try {
      return readlinkSync(`/proc/${pid}/ns/pid`) === namespace;
    } catch {
      return false;
    }
  };
  const pid = readdirSync("/proc").find(inHost);
  const [group] = /wakeherd-lab-\d+/.exec(readFileSync(`/proc/${pid}/cgroup`, "utf8"));
  const hasCgroup = () => ["", "unified"].some((hierarchy) => existsSync(`/sys/fs/cgroup/${hierarchy}/${group}`));
  expect(hasCgroup()).toBe(true);

  child.kill("SIGKILL");
  await expect.poll(() => inHost(pid) || hasCgroup()).toBe(false);
});
