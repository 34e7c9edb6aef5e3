import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { installPath } from "../../shared/install.ts";
import { CHECKOUT } from "./daemon.ts";
import { ask, audit, readingTimes, stateOf, WHOLE } from "./failover-rig.ts";
import { Fleet } from "./fleet.ts";
import { outputOf, resultOf } from "./holder.ts";
import { Lab } from "./lab.ts";

// One story, from the first install to the purge, on a stock Debian 12 with no Node and no network.

const RUNTIME = "/usr/lib/wakeherd/runtime/bin/node";
const folder = mkdtempSync(join(tmpdir(), "wakeherd-deb-"));

let lab, head, others, fleet, id;

async function build(revision) {
  const command = ["scripts/deb.ts", "--out", join(folder, revision), "--revision", revision, "--compression", "none"];
  outputOf(await resultOf(spawn(installPath("node_modules/.bin/tsx"), command, { cwd: installPath(".") })), command);
}

const apt = (words) => head.exec(`apt-get --yes ${words} 2>&1`);
const pids = () => Promise.all([head.collector.pid(), head.agent.pid()]);
const leftovers = () =>
  head.exec(
    "find /etc /usr /var/lib /run -xdev -maxdepth 4 -name 'wakeherd*' -prune ! -path '/usr/src/*' ! -path '/var/lib/dpkg/*' ! -path '/run/systemd/*' | sort",
  );

/** Waits until each host has delivered a reading that was taken after this call. */
async function reporting(hosts) {
  const now = Date.now();
  for (const host of hosts)
    await expect.poll(async () => (await readingTimes(fleet, host)).at(-1)).toBeGreaterThan(now);
}

beforeAll(async () => {
  lab = await Lab.start();
  head = await lab.addHost("head");
  others = await lab.addHosts(["a", "b"], { light: true });
  await build("1");
  await build("2");
  await lab.holder.exec(`cp -r ${folder}/. /run/lab/head/root/srv; rm -r ${folder}`);
  await head.exec("umount /usr/bin/node; rm /usr/bin/node /usr/bin/wakeherd");
});
afterAll(async () => {
  await lab?.end();
  rmSync(folder, { recursive: true, force: true });
});

test("the collector starts at once, and the agent waits for a token", async () => {
  expect(await apt("install /srv/1/*.deb")).toContain("run: wakeherd install agent");
  expect((await pids()).map(Boolean)).toEqual([true, false]);
  expect(await head.unitProperty("wakeherd-agent", "UnitFileState")).toBe("disabled");

  fleet = Fleet.on(head);
  await head.write("/etc/wakeherd/agent.jsonc", { labels: { kept: "yes" } });
  await head.exec("wakeherd install agent --join-file -", await fleet.token());
  await fleet.join(others);
  await fleet.untilUp([head]);
  ({ id } = await fleet.node(head));
  await head.exec("rm /etc/wakeherd/join.env");
});

test("the runtime is not on the PATH, and comes with every licence", async () => {
  expect((await head.run("command -v node")).stdout).toBe("");
  expect(await head.exec(`readlink /proc/${await head.agent.pid()}/exe`)).toBe(RUNTIME);
  expect(await head.exec("cat /usr/lib/wakeherd/runtime/LICENSE")).toMatch(/Node\.js.*OpenSSL/s);
  const notices = await head.exec("cat /usr/lib/wakeherd/dist/THIRD-PARTY-LICENSES.txt");
  for (const library of ["@peculiar/asn1-x509", "ical.js", "preact", "zod"])
    expect(notices).toContain(`\n== ${library} `);
});

test("the packages' files are left to apt", async () => {
  expect(await head.run("wakeherd uninstall agent --purge")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("apt remove wakeherd-agent"),
  });
  expect(await head.exec([`${CHECKOUT}/systemd/install.sh`, "collector", "--no-start"])).toContain(
    "upgrade it with apt",
  );
  expect(await head.exec("dpkg --verify wakeherd")).toBe("");
});

test("an upgrade while nodes report restarts both daemons, and loses no reading", async () => {
  const hosts = [head, ...others];
  await reporting(hosts);
  const [before, shown] = [await pids(), await readingTimes(fleet, head)];
  await apt("install /srv/2/*.deb");
  expect((await pids()).filter((pid) => pid === 0 || before.includes(pid))).toEqual([]);
  await reporting(hosts);
  await expect.poll(() => readingTimes(fleet, head)).toEqual(expect.arrayContaining(shown));

  await head.exec(`ln -s ${RUNTIME} /usr/bin/node`);
  expect(await audit(fleet, hosts)).toEqual(WHOLE);
  await head.exec("rm /usr/bin/node");
});

test("an upgrade leaves a daemon that was stopped and disabled as it is", async () => {
  await head.exec("systemctl disable --now wakeherd-collector");
  await apt("install --reinstall /srv/2/*.deb");
  expect((await pids()).map(Boolean)).toEqual([false, true]);
  expect(await head.unitProperty("wakeherd-collector", "UnitFileState")).toBe("disabled");
});

test("removal keeps config and data, with which a new install carries on", async () => {
  const removedAt = Date.now();
  await apt("remove wakeherd");
  expect((await leftovers()).split("\n")).toEqual([
    "/etc/wakeherd",
    "/var/lib/wakeherd-agent",
    "/var/lib/wakeherd-collector",
  ]);
  expect((await head.run("pgrep --full --list-full 'lib/wakeherd/runtim[e]'")).stdout).toBe("");

  await apt("install /srv/2/*.deb");
  await reporting([head]);
  expect(await ask(fleet, "/nodes/head")).toMatchObject({ id, labels: { kept: "yes" } });
  expect((await readingTimes(fleet, others[0]))[0]).toBeLessThan(removedAt);
});

test("a purge deletes one daemon's data and spares the other's, and the last leaves nothing", async () => {
  const collector = await head.collector.pid();
  await apt("purge wakeherd-agent");
  expect(await head.exec("ls -d /etc/wakeherd/* /var/lib/wakeherd*")).toBe(
    "/etc/wakeherd/collector.jsonc\n/var/lib/wakeherd-collector",
  );
  expect(await head.collector.pid()).toBe(collector);
  await expect.poll(() => stateOf(fleet, others[0])).toBe("up");

  await apt("purge wakeherd wakeherd-collector");
  expect(await leftovers()).toBe("");
});
