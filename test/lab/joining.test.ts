import { afterAll, beforeAll, expect, test } from "vitest";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";

const INSTALLED = "find /etc /usr/lib -maxdepth 1 -name 'wakeherd*'";
const PASSWORD = "it's a $ecret";

let lab, head, fleet, desk, pc1, pc2, pc3, pc4, created;

/** As it comes from the installer's disc: no Node and no Wakeherd, and a user who may use sudo. */
async function strip(host) {
  await host.exec(`umount /usr/bin/node; rm /usr/bin/node /usr/bin/wakeherd
    echo 127.0.1.1 ${host.name} >>/etc/hosts
    useradd --create-home --password '*' ana; echo 'ana ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ana`);
}

/** Debian's standard system has wget, and no curl. */
async function swapCurlForWget(host) {
  await lab.holder.exec(`cd /run/lab/${host.name}/root; rm usr/bin/curl
    for file in /usr/bin/wget $(ldd /usr/bin/wget | grep -o '=> /[^ ]*' | cut -c 4-); do
      [ -e .$file ] || cp -L $file .$file
    done`);
}

const paste = (host, command, user = "root") => host.run(["runuser", "-u", user, "--", "bash"], command);
const rollOut = (words) => head.run(`cd /; runuser -u ana -- sudo wakeherd rollout ${words}`, `${PASSWORD}\n`);

beforeAll(async () => {
  lab = await Lab.start();
  [head, desk, pc1, pc2, pc3, pc4] = await lab.addHosts(["head", "desk", "pc1", "pc2", "pc3", "pc4"]);
  await Promise.all([desk, pc1, pc2].map(strip));
  await swapCurlForWget(pc2);
  // Nothing listens at the first address.
  fleet = await Fleet.start(head, { config: { advertise: [pc3.address, head.address] } });
  created = await fleet.cli("token", "create");
});
afterAll(() => lab?.end());

test("with curl or wget, a collector that lacks the token's key is sent nothing, and nothing of it runs", async () => {
  const command = created.command.replace(/sha256\/\/\S+/, `sha256//${"A".repeat(43)}=`);
  const tryOn = async (host) => {
    expect(await paste(host, command)).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining("no collector with this key"),
    });
    // The script checks its own downloads against the token itself.
    const token = created.token.replace(/\.[\w-]{43}\./, `.${"A".repeat(43)}.`);
    expect(await paste(host, created.command.replace(created.token, token))).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("failed, so nothing is changed"),
    });
    expect(await host.exec(INSTALLED)).toBe("");
  };
  await Promise.all([desk, pc2].map(tryOn));
});

test("nothing runs from a download that is cut off", async () => {
  const relay = `net.createServer((near) => {
    const far = net.connect(7412, "${head.address}").on("data", () => far.bytesRead > 1e6 && near.end());
    near.on("error", () => {}).pipe(far).on("error", () => {}).pipe(near);
  }).listen(7000)`;
  await pc4.exec(["systemd-run", "node", "-e", relay]);
  await expect.poll(() => pc4.exec("ss -Hltn")).toContain(":7000");
  const command = created.command.replace(`${head.address}:7412`, `${pc4.address}:7000`);
  const tryOn = async (host) => {
    expect(await paste(host, command)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("failed, so nothing is changed"),
    });
    expect(await host.exec(INSTALLED)).toBe("");
  };
  await Promise.all([desk, pc2].map(tryOn));
});

test("a revoked token changes nothing, and the machine hears why", async () => {
  const { id, command } = await fleet.cli("token", "create");
  await fleet.cli("token", "revoke", id);
  for (const host of [desk, pc2]) {
    expect(await paste(host, command)).toMatchObject({ status: 1, stderr: expect.stringContaining("was revoked") });
    expect(await host.exec(INSTALLED)).toBe("");
  }
});

test("a machine of another architecture is told to install Node, and then uses it", async () => {
  const asOther = `linux32 sh -s <<'END'\n${created.command} -s -- --no-start\nEND`;
  expect(await paste(desk, asOther)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/has Node only for .*install Node 20.19/),
  });
  expect(await desk.exec(INSTALLED)).toBe("");

  expect(await paste(pc4, asOther)).toMatchObject({ status: 0, stdout: expect.stringContaining("at the next boot") });
  expect(await pc4.agent.pid()).toBe(0);
  await pc4.reboot();
  await fleet.untilUp([pc4]);
});

test("a user with sudo joins a bare machine, no program is given the secret, and pasting it again upgrades", async () => {
  // A sampled process list could miss a short-lived process, so these programs note their arguments.
  await desk.exec(`install -m 666 /dev/null /tmp/arguments
    for program in curl sudo sh install; do
      printf '#!/bin/dash\\necho %s "$@" >>/tmp/arguments; exec /usr/bin/%s "$@"' $program $program >/usr/sbin/$program
      chmod +x /usr/sbin/$program
    done`);
  const first = await paste(desk, `export https_proxy=http://127.0.0.1:1; ${created.command}`, "ana");
  expect(first).toMatchObject({ status: 0 });
  await fleet.untilUp([desk]);
  const { id } = await fleet.node(desk);
  expect(first.stdout).toContain(`as node ${id}.`);
  const seen = await desk.exec("cat /tmp/arguments; ps -eww -o args; journalctl");
  expect(seen).toMatch(/^sudo sh .*^curl .*join\/package/ms);
  expect(seen).not.toContain(created.token.split(".").at(-1));

  const pid = await desk.agent.pid();
  await desk.exec("touch /usr/lib/wakeherd/dist/old.js");
  expect(await paste(desk, created.command)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`node ${id}.`),
  });
  expect([0, pid]).not.toContain(await desk.agent.pid());
  expect(await desk.exec("ls /usr/lib/wakeherd/dist /usr/lib")).not.toMatch(/old\.js|wakeherd-join/);
});

test("a member of another fleet is left as it is", async () => {
  const other = await Fleet.start(pc3);
  const pid = await desk.agent.pid();
  const { command } = await other.cli("token", "create");
  expect(await paste(desk, command)).toMatchObject({ status: 1, stderr: expect.stringContaining("another collector") });
  expect(await desk.agent.pid()).toBe(pid);
  await pc3.collector.stop();
});

test("a node that was removed is not said to be in the fleet", async () => {
  await fleet.cli("node", "remove", "desk", "--yes");
  expect(await paste(desk, `cd /root; ${created.command}`)).toMatchObject({
    status: 1,
    stdout: expect.not.stringContaining("in the fleet"),
    stderr: expect.stringContaining("is not in the roster; to join as a new node"),
  });
  await desk.agent.stop();
});

test("a rollout uses its caller's SSH set-up, goes on past failures, and names the range to try again", async () => {
  const key = await head.exec(`useradd --create-home ana; echo 'ana ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ana
    echo 127.0.1.1 head >>/etc/hosts
    runuser -u ana -- ssh-keygen -q -t ed25519 -N '' -f /home/ana/.ssh/id_ed25519; cat /home/ana/.ssh/id_ed25519.pub`);
  const entries = [pc1, pc2, pc3, pc4].map(({ name, address }) => `Host ${name}\nHostName ${address}\n`);
  await head.write("/home/ana/.ssh/config", `${entries.join("")}Host pc5\nHostName 10.1.0.99\n`);
  await Promise.all([pc1, pc2].map((host) => host.write("/home/ana/.ssh/authorized_keys", key)));
  await Promise.all([pc1, pc2, pc3].map((host) => host.exec("systemctl start ssh")));
  await pc2.exec("echo 'ana ALL=(ALL) ALL' >/etc/sudoers.d/ana; chpasswd", `ana:${PASSWORD}`);

  expect(await rollOut("pc1")).toMatchObject({ status: 1, stdout: expect.stringContaining("host key is not known") });

  const first = await rollOut("'pc[1-5]' -o StrictHostKeyChecking=accept-new --json");
  expect(JSON.parse(first.stdout)).toEqual({
    hosts: [
      { host: "pc1", outcome: "up", node: "pc1" },
      { host: "pc2", outcome: "failed", reason: expect.stringContaining("--ask-sudo-password") },
      { host: "pc3", outcome: "unreachable", reason: expect.stringContaining("refused the login") },
      { host: "pc4", outcome: "unreachable", reason: expect.stringContaining("Connection refused") },
      { host: "pc5", outcome: "unreachable", reason: expect.stringContaining("10.1.0.99") },
    ],
    up: 1,
    retry: "pc[2-5]",
  });
  expect(first).toMatchObject({ status: 1, stderr: expect.stringMatching(/^\[[1-5]\/5\] pc1 up$/m) });

  const power = `--power-key /home/ana/.ssh/id_ed25519.pub --power-from ${head.address}`;
  expect(await rollOut(`pc1 pc2 --ask-sudo-password ${power}`)).toMatchObject({ status: 0, stdout: "2 of 2 up.\n" });
  for (const host of [pc1, pc2]) {
    expect(await host.exec("cat /var/lib/wakeherd-power/.ssh/authorized_keys")).toContain(key.split(" ")[1]);
  }
  expect(await fleet.node(pc2)).toMatchObject({ state: "up" });
  const tokens = await fleet.cli("token", "list");
  expect(tokens.filter(({ state }) => state === "valid").map(({ id }) => id)).toEqual([created.id]);
});
