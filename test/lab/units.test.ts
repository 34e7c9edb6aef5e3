import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Fleet, RULES } from "./fleet.ts";
import { Lab } from "./lab.ts";

const PRIORITY = { error: 3, warning: 4, info: 6 };

/** A plugin that tells whose account it has, and what is closed to it. */
const WHO = `echo "OK|account=$(id -u) key=$(test -r /var/lib/wakeherd-agent/identity.json; echo $?)" \\
  "effector=$(test -w /run/wakeherd-effector.sock; echo $?) home=$(test -w "$HOME"; echo $?)"`;

let lab, head, node, fleet;

beforeAll(async () => {
  lab = await Lab.start();
  [head, node] = await lab.addHosts(["head", "node"]);
  await node.exec("mount -t tmpfs home /home; systemctl start nginx");
  // LXC lays a container's own figures over /proc in this way.
  await node.exec("echo 7.25 0 0 1/100 1000 >/srv/loadavg; mount --bind /srv/loadavg /proc/loadavg");
  fleet = await Fleet.start(head, { rules: {} });
  await fleet.join([node], {
    config: {
      services: { web: { pidFile: "/run/nginx.pid", restart: ["/usr/sbin/nginx"] } },
      checks: { who: { plugin: ["sh", "-c", WHO], every: "2s" } },
    },
  });
});
afterAll(() => lab?.end());

const latest = async (fact) => (await fleet.cli("query", fact))[0]?.points.at(-1)?.[1];

describe.each(["agent", "collector"])("the %s's unit", (kind) => {
  const unit = `wakeherd-${kind}.service`;
  const host = () => (kind === "agent" ? node : head);

  test("is valid, and its exposure is at most 2.5", async () => {
    const verdict = await host().run(["systemd-analyze", "verify", "--recursive-errors=no", "--man=no", unit]);
    expect(verdict).toEqual({ status: 0, stdout: "", stderr: "" });
    const security = await host().exec(["systemd-analyze", "security", unit]);
    expect(Number(/Overall exposure level for \S+ ([\d.]+)/.exec(security)[1])).toBeLessThanOrEqual(2.5);
  });

  test("runs unprivileged, and keeps its data to itself", async () => {
    const daemon = host()[kind];
    const pid = await daemon.pid();
    expect(await host().exec(`ps -o user:30= -p ${pid}`)).toBe(daemon.unit);
    expect(await host().exec(`cat /proc/${pid}/status`)).toMatch(/CapBnd:\s0+\n.*NoNewPrivs:\s1\nSeccomp:\s2/s);
    expect(await host().exec(`stat -c '%U %a' ${daemon.data}`)).toBe(`${daemon.unit} 700`);
  });

  test("sees its host's boot id, and not that of the machine around the container", async () => {
    const inSandbox = `nsenter --mount --target ${await host()[kind].pid()} cat /proc/sys/kernel/random/boot_id`;
    expect(await host().exec(inSandbox)).toBe(await host().bootId());
  });

  test("stops cleanly, without being killed", async () => {
    const daemon = host()[kind];
    await daemon.stop();
    expect(await host().exec(["systemctl", "show", "-p", "Result,ActiveState", unit])).toBe(
      "Result=success\nActiveState=inactive",
    );
    expect(await daemon.log()).not.toMatch(/SIGKILL|timed out|could not tell systemd/);
    await daemon.start();
    await fleet.untilUp([node]);
  });

  test("feeds its watchdog, and is started again when it freezes", async () => {
    const daemon = host()[kind];
    const dropIn = `/etc/systemd/system/${unit}.d/watchdog.conf`;
    const reload = `systemctl daemon-reload; systemctl restart ${unit}`;
    await host().write(dropIn, "[Service]\nWatchdogSec=4s\nRestartSec=0\n");
    await host().exec(reload);
    onTestFinished(() => host().exec(`rm ${dropIn}; ${reload}`));
    const pid = await daemon.pid();

    const feedings = new Set();
    await expect
      .poll(async () => feedings.add(await host().unitProperty(unit, "WatchdogTimestampMonotonic")).size)
      .toBe(3);
    expect(await daemon.pid()).toBe(pid);

    await daemon.signal("STOP");
    await expect.poll(() => host().unitProperty(unit, "NRestarts")).toBe("1");
    await expect.poll(() => host().unitProperty(unit, "ActiveState")).toBe("active");
    expect(await daemon.log()).toContain("Watchdog timeout");
    await fleet.untilUp([node]);
  });
});

test("the collector answers as soon as its unit has started, and the agent starts without it", async () => {
  await head.collector.stop();
  await node.exec("systemctl restart wakeherd-agent");
  expect(await node.unitProperty("wakeherd-agent", "ActiveState")).toBe("active");
  await head.exec(`systemctl start wakeherd-collector
    curl --fail --silent --unix-socket ${head.collector.data}/api.sock http://collector/api/nodes
    curl --fail --silent http://127.0.0.1:7411/`);
  await fleet.untilUp([node]);
});

test("messages reach the journal with their priorities", async () => {
  await head.write(`${RULES}/broken.json`, "{ nonsense");
  onTestFinished(() => head.exec(`rm ${RULES}/broken.json`));
  const entry = async (text) => (await head.journal("wakeherd-collector")).find(({ message }) => text.test(message));
  await expect.poll(async () => (await entry(/broken\.json/))?.priority).toBeOneOf([PRIORITY.error, PRIORITY.warning]);
  expect(await entry(/node joined/)).toMatchObject({ priority: PRIORITY.info });
  expect(await entry(/^<\d>|^\d{4}-\d\d-\d\dT/)).toBeUndefined();
});

test("the agent's sandbox shows the host's mounts as they are, later ones included", async () => {
  await node.exec(
    "mkdir /mnt/later /mnt/sealed; mount -t tmpfs later /mnt/later; mount -r -t tmpfs sealed /mnt/sealed",
  );
  const view = `for path in / /home /tmp /var/tmp /usr /etc /run /mnt/later /mnt/sealed; do
    stat -c '%n %d %i' $path; findmnt -no OPTIONS -T $path | cut -c1-2; done`;
  const inSandbox = ["nsenter", "--mount", "--target", `${await node.agent.pid()}`, "sh", "-ec", view];
  expect(await node.exec(inSandbox)).toBe(await node.exec(view));
});

test("the agent reports what is laid over /proc, and mounts that came after it", async () => {
  await expect.poll(() => latest("load.one")).toBe(7.25);
  const mounts = async () => (await fleet.cli("query", "filesystem.usedPercent")).map(({ params }) => params.mount);
  await expect.poll(mounts).toEqual(expect.arrayContaining(["/home", "/tmp", "/mnt/later"]));
});

test("the agent sees another account's process behind a pid file", async () => {
  await expect.poll(() => latest("service.up")).toBe(1);
  await node.exec("systemctl stop nginx");
  await expect.poll(() => latest("service.up")).toBe(0);
});

test("a plugin has an account of its own, to which the node's key and the root effector are closed", async () => {
  const told = async () =>
    Object.fromEntries(
      (await fleet.cli("query", "metric.value")).map(({ params, points }) => [params.series, points.at(-1)[1]]),
    );
  const account = Number(await node.exec("id -u wakeherd-plugin"));
  await expect.poll(told).toEqual({ "who/account": account, "who/key": 1, "who/effector": 1, "who/home": 0 });
  // The agent has been stopped and frozen by now, and each time its host has ended with it.
  await expect.poll(() => node.exec("systemctl list-units --all --no-legend 'wakeherd-plugin@*' | wc -l")).toBe("1");
});
