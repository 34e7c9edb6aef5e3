import { afterAll, beforeAll, expect, test } from "vitest";
import { CHECKOUT } from "./daemon.ts";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";

const INSTALL = `${CHECKOUT}/systemd/install.sh`;

let lab, head, fleet;

beforeAll(async () => {
  lab = await Lab.start();
  head = await lab.addHost("head");
  await head.exec([INSTALL, "collector"]);
  fleet = await Fleet.start(head);
});
afterAll(() => lab?.end());

test("wrong usage and a missing or malformed token change nothing", async () => {
  const host = await lab.addHost("bare");
  const refusal = (text) => ({ status: 1, stderr: expect.stringContaining(text) });
  expect(await host.run([INSTALL, "agent", "--join", "secret"])).toMatchObject({ status: 2 });
  expect(await host.run([INSTALL, "agent"])).toMatchObject(refusal("needs a token"));
  expect(await host.run([INSTALL, "agent", "--join-file", "/absent"])).toMatchObject(refusal("cannot read"));
  expect(await host.run([INSTALL, "agent", "--join-file", "-"], "one\ntwo")).toMatchObject(refusal("one line"));
  expect(await host.run("wakeherd install collector --join-file token")).toMatchObject({ status: 2 });
  await host.write("/opt/old/node", "#!/bin/sh\necho v18.19.0\n");
  const withOldNode = `chmod +x /opt/old/node; PATH=/opt/old:$PATH ${INSTALL} collector`;
  expect(await host.run(withOldNode)).toMatchObject(refusal("20.19 or later is needed, and this is v18.19.0"));
  expect(await host.run(["runuser", "-u", "nobody", INSTALL, "collector"])).toMatchObject(refusal("as root"));
  expect(await host.exec("find /etc /usr/lib -maxdepth 1 -name 'wakeherd*'")).toBe("");
});

test("a secret that only root can read is reported with the account that needs it", async () => {
  await head.write("/srv/secret.jsonc", { notify: { heartbeat: { url: { file: "secret" } } } });
  const { stderr } = await head.run(`install -m 600 /etc/hostname /srv/secret
    runuser -u wakeherd-collector -- wakeherd collector --data /srv/none --config /srv/secret.jsonc`);
  expect(stderr).toContain("its file is closed to the account wakeherd-collector; chown it");
});

test("a token file saved on Windows joins, and only root can see the token", async () => {
  const host = await lab.addHost("web");
  const token = await fleet.token();
  await host.write("/root/token.txt", `\uFEFF${token} \r\n\r\n`);
  await host.exec(`umask 077; ${INSTALL} agent --join-file /root/token.txt`);
  await fleet.untilUp([host]);
  expect(await host.exec("readlink /usr/lib/wakeherd/runtime/bin/node")).toBe("/usr/bin/node");

  expect(await host.exec("ps -eww -o args; systemctl show wakeherd-agent; journalctl")).not.toContain(token);
  expect(await host.exec("stat -c '%U:%G %a' /etc/wakeherd/join.env /etc/wakeherd/agent.jsonc")).toBe(
    "root:root 600\nroot:wakeherd-agent 640",
  );
});

test("a refused token is logged, and installing again with a good one joins", async () => {
  const host = await lab.addHost("late");
  const { token, id } = await fleet.cli("token", "create");
  await fleet.cli("token", "revoke", `${id}`);
  await host.run([INSTALL, "agent", "--join-file", "-"], token);
  await expect.poll(() => host.agent.log()).toMatch(/revoked.*status=1\/FAILURE/s);
  expect(await fleet.node(host)).toBeUndefined();

  await host.exec([INSTALL, "agent", "--join-file", "-"], await fleet.token());
  await fleet.untilUp([host]);
});

test("an image prepared without starting joins on its first boot", async () => {
  const host = await lab.addHost("image");
  await host.exec([INSTALL, "agent", "--no-start", "--join-file", "-"], await fleet.token());
  expect(await host.agent.pid()).toBe(0);
  await host.reboot();
  await fleet.untilUp([host]);
});

test("adding an agent to the collector's host leaves the collector running", async () => {
  const pid = await head.collector.pid();
  await fleet.join([head], { config: { labels: { kept: "yes" } } });
  expect(await head.collector.pid()).toBe(pid);
});

test("under its unit the collector saves rules, over the shipped ones or in a folder in /etc that it may write", async () => {
  const setLevel = (level) => fleet.cli("rules", "level", "cpu-busy", level);
  expect(await setLevel("alarm")).toMatchObject({
    saved: true,
    file: { path: "/var/lib/wakeherd-collector/rules/cpu.json" },
  });

  await head.exec(`cp -r /usr/lib/wakeherd/rules /etc/wakeherd/
    echo WAKEHERD_RULES=/etc/wakeherd/rules >> /etc/wakeherd/collector.env; systemctl restart wakeherd-collector`);
  await expect(setLevel("monitor")).rejects.toThrow("cannot write in /etc/wakeherd/rules");
  await head.exec("chgrp wakeherd-collector /etc/wakeherd/rules; chmod g+ws /etc/wakeherd/rules");
  await setLevel("monitor");
  await head.exec("echo [] | wakeherd rules save web/new.json -");
  expect(await head.exec("cd /etc/wakeherd/rules; stat -c %a cpu.json web web/new.json")).toBe("644\n775\n664");
});

test("an upgrade needs no token, keeps config and identity, and restarts both daemons of a host", async () => {
  const { id } = await fleet.node(head);
  const pids = () => Promise.all([head.agent.pid(), head.collector.pid()]);
  const before = await pids();

  await head.exec(`rm /etc/wakeherd/join.env; touch /usr/lib/wakeherd/dist/old.js; ${INSTALL} agent`);
  await fleet.untilUp([head]);
  expect(await fleet.node(head)).toMatchObject({ id, labels: { kept: "yes" } });
  expect((await pids()).filter((pid) => pid === 0 || before.includes(pid))).toEqual([]);
  expect(await head.exec("ls /usr/lib/wakeherd/dist")).not.toContain("old.js");
});

test("a copy that holds only an agent leaves the collector's program alone, and takes no library from above it", async () => {
  await head.exec(`mkdir -p /tmp/copy /tmp/node_modules/@photostructure/sqlite /tmp/node_modules/node-gyp-build
    cd ${CHECKOUT}; cp -r package.json bin dist systemd /tmp/copy`);
  const collector = await head.collector.pid();
  expect((await head.run("sh /tmp/copy/systemd/install.sh collector")).stderr).toContain("holds only an agent");
  expect(await head.exec("sh /tmp/copy/systemd/install.sh agent")).toContain("will use the collector's program");
  expect(await head.collector.pid()).toBe(collector);
  expect(await head.exec("ls -d /usr/lib/wakeherd* /usr/lib/wakeherd/rules")).toBe(
    "/usr/lib/wakeherd\n/usr/lib/wakeherd/rules",
  );
});

test("a Node in a home folder is copied, and the power key is set up with the agent and purged with it", async () => {
  const host = await lab.addHost("home");
  await host.exec(`cp /usr/bin/node /root/node; umount /usr/bin/node; ssh-keygen -q -t ed25519 -N "" -f /root/key`);
  const flags = "--join-file - --power-key /root/key.pub --power-from 10.1.0.11";
  await host.exec(`/root/node ${CHECKOUT}/bin/wakeherd.js install agent ${flags}; rm /root/node`, await fleet.token());
  await fleet.untilUp([host]);
  expect(await host.exec("cat /var/lib/wakeherd-power/.ssh/authorized_keys")).toMatch(/^restrict,from="10.1.0.11",/);

  expect(JSON.parse(await host.exec("wakeherd uninstall agent --purge --json"))).toEqual({
    daemon: "agent",
    purged: true,
  });
  expect(await host.exec("find /etc /usr/bin /usr/lib /var/lib /run/wakeherd* -name 'wakeherd*' || true")).toBe("");
});

test("uninstalling keeps the data, and the program for as long as a daemon uses it", async () => {
  const { id } = await fleet.node(head);
  const collector = await head.collector.pid();
  await head.exec("wakeherd uninstall agent");
  expect([await head.agent.pid(), await head.collector.pid()]).toEqual([0, collector]);
  await head.exec("wakeherd uninstall collector");
  expect(await head.exec("find /usr/bin /usr/lib /etc/systemd -name 'wakeherd*'")).toBe("");

  await head.exec(`${INSTALL} collector; wakeherd install agent`);
  await fleet.untilUp([head]);
  expect(await fleet.node(head)).toMatchObject({ id, labels: { kept: "yes" } });
});
