// The probes of an agent under its shipped unit, whose sandbox must hide nothing that they read.
import { afterAll, beforeAll, expect, test } from "vitest";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";

/** It reports only if it can reach the device: with no driver behind that, the kernel's answer is "No such device". */
const NVIDIA_SMI = `#!/bin/sh
cat /dev/nvidiactl 2>&1 | grep -q 'No such device' || exit 9
while echo "0, 1, 93, 2048, 8192, 71, 215.37, [N/A], 0, Not Active, Not Active, Stand-in"; do sleep 1; done`;

/** It reports only to root. */
const SMARTCTL = `#!/bin/sh
[ "$(id -u)" = 0 ] && echo '{"smart_status":{"passed":false},"temperature":{"current":34}}'
exit 8`;

const HARDWARE = `
  chmod +x /usr/local/bin/*
  mknod -m 666 /dev/nvidiactl c 195 255
  mount -t tmpfs hardware /sys/block; mount -t tmpfs hardware /sys/class
  mkdir -p /sys/block/sda/device /sys/class/hwmon/hwmon0
  echo ATA >/sys/block/sda/device/vendor
  cd /sys/class/hwmon/hwmon0; echo chip >name; echo 45000 >temp1_input`;

let lab, node, fleet;

beforeAll(async () => {
  lab = await Lab.start();
  const [head] = ([, node] = await lab.addHosts(["head", "node"]));
  await node.write("/usr/local/bin/nvidia-smi", NVIDIA_SMI);
  await node.write("/usr/local/bin/smartctl", SMARTCTL);
  await node.exec(`${HARDWARE}; systemctl start nginx`);
  fleet = await Fleet.start(head, { rules: {} });
  const slow = ["processes", "groups", "units", "cgroups", "vmstat", "files", "tcp", "sockets", "smart", "gpu"];
  const periods = Object.fromEntries(slow.map((name) => [name, "1s"]));
  await fleet.join([node], { config: { periods, processGroups: { web: { commandLines: ["nginx: master *"] } } } });
});
afterAll(() => lab?.end());

async function latest(fact) {
  const series = await fleet.cli("query", fact, "--node", "node");
  return Object.fromEntries(series.map(({ params, points }) => [Object.values(params).join(), points.at(-1)?.[1]]));
}

const positive = expect.toSatisfy((value) => value > 0);

test("it sees other accounts' processes, units' cgroups and the kernel's counters", async () => {
  await expect.poll(() => latest("processGroup.count")).toEqual({ web: 1 });
  await expect.poll(() => latest("process.memoryBytes")).toMatchObject({ systemd: positive });
  await expect
    .poll(() => latest("unit.cpuPercent"))
    .toMatchObject({ "wakeherd-agent.service": positive, "nginx.service": expect.any(Number) });
  await expect.poll(() => latest("tcp.connections")).toMatchObject({ listen: positive });
  await expect.poll(() => latest("ownContainer.hostFigures")).toEqual({ "": 1 });
  const { health } = await fleet.cli("node", "show", "node");
  expect(health.filter(({ status }) => status === "error")).toEqual([]);
  expect(health.map(({ probe }) => probe)).toEqual(expect.arrayContaining(["vmstat", "files", "tcp"]));
});

test("a unit that no config names is seen to fail and recover, also after the bus restarts", async () => {
  await node.run("systemd-run --unit=broken false");
  await expect.poll(() => latest("unit.failed")).toMatchObject({ "broken.service": 1 });
  await node.exec("systemctl restart dbus; systemctl reset-failed broken");
  await expect.poll(() => latest("unit.failed")).toMatchObject({ "broken.service": 0 });
});

test("it reaches sensors and the GPU's device itself, and SMART through the root effector", async () => {
  await expect.poll(() => latest("temperature.celsius")).toEqual({ "chip/temp1": 45 });
  await expect.poll(() => latest("gpu.watts")).toEqual({ 0: 215.37 });
  await expect.poll(() => latest("smart.failing")).toEqual({ sda: 1 });
});
