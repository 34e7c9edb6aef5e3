import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { installPath } from "../../shared/install.ts";
import { scratch } from "../support/core.ts";
import { LoopbackFleet, wakeherd } from "../support/daemons.ts";
import { hearPackets } from "./rig.ts";
import { newKey, SshServer } from "./ssh-server.ts";

const MAC = "02:00:00:00:00:07";
const SSH_PORT = 2222;

test("with real daemons: a shutdown across a killed collector, a wake by a neighbour, and an emergency", async () => {
  const folder = scratch();
  const hostKey = newKey();
  writeFileSync(join(folder, "key"), newKey().private);
  writeFileSync(join(folder, "ssh_host_ecdsa_key.pub"), hostKey.public);
  const wol = await hearPackets("127.255.255.255");
  const power = { wolPort: wol.port, ssh: { key: { file: join(folder, "key") }, port: SSH_PORT } };
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(installPath("test/power/other-machine.cjs"))}` };
  const fleet = await LoopbackFleet.start({ env, config: { power, nodes: { pc: { mac: MAC } } }, rules: {} });
  onTestFinished(() => fleet.end());
  const [pc, neighbour] = await fleet.join(["pc", "neighbour"], { env: { WAKEHERD_HOST_KEYS: folder } });
  const sshd = Object.assign(new SshServer(pc.address, SSH_PORT), { hostKeys: [hostKey], onOrder() {} });
  await sshd.start();
  await expect
    .poll(async () => (await fleet.api("/switches", { query: { nodes: "pc" } }))[0])
    .toMatchObject({ unwakeable: null });
  await expect.poll(() => fleet.node("pc")).toMatchObject({ role: "aggregator" });

  const [{ id }] = await fleet.cli("shutdown", "pc", "--no-wait");
  await expect.poll(() => sshd.orders).toEqual(["wakeherd-power poweroff"]);
  expect(await fleet.node("pc")).toMatchObject({ role: "member", state: "stopping" });
  await fleet.collector.stop("SIGKILL");
  await pc.stop("SIGKILL");
  fleet.collector.start();
  await fleet.ready();
  sshd.stop();
  await expect.poll(() => fleet.api("/actions")).toMatchObject([{ id, outcome: "succeeded" }]);
  expect([sshd.orders.length, (await fleet.node("pc")).state]).toEqual([1, "off"]);

  await expect.poll(() => fleet.node("neighbour")).toMatchObject({ state: "up" });
  const waking = wakeherd(["wake", "pc", "--for", "3h", "--data", fleet.data]);
  await expect.poll(() => wol.packets).toContainEqual({ mac: MAC, from: neighbour.address });
  await sshd.start();
  pc.start();
  expect(await waking).toMatchObject({ status: 0, stdout: expect.stringContaining("held on for 3h") });

  const conditions = { all: [{ fact: "uptime.seconds", operator: "greaterThan", value: 0 }] };
  const rule = { level: "act", select: { nodes: "pc" }, conditions, event: { type: "shutdown" } };
  writeFileSync(join(fleet.rules, "hot.json"), JSON.stringify(rule));
  await expect.poll(async () => (await fleet.api("/actions")).at(-1)).toMatchObject({ rule: "hot", code: "held" });
  writeFileSync(join(fleet.rules, "hot.json"), JSON.stringify({ ...rule, emergency: true }));
  await expect.poll(() => sshd.orders).toHaveLength(2);
});
