import { randomUUID } from "node:crypto";
import { build } from "esbuild";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CHECKOUT } from "./daemon.ts";
import { Fleet } from "./fleet.ts";
import { labFile } from "./holder.ts";
import { Lab } from "./lab.ts";

const sleeper = "ExecStart=sleep infinity";
/** Like Java, it answers SIGTERM with status 143, which systemd counts as a failure. */
const untidy = `ExecStart=sh -c 'trap "exit 143" TERM; touch /run/%n; sleep infinity & wait'`;
const gate = (name) => `sh -c 'until rm /run/${name} 2>/dev/null; do sleep 0.05; done'`;

const units = {
  plain: sleeper,
  quits: `ExecStart=${gate("quit")}`,
  untidy,
  crashed: sleeper,
  slow: `ExecStartPre=${gate("go")}\n${sleeper}\nExecStop=${gate("end")}`,
  self: `${sleeper}\nRestart=always\nRestartSec=1h`,
  limited: "ExecStart=sh -c 'test -e /run/mended && exec sleep infinity'\nRestart=on-failure\nRestartSec=0",
  queued: `${sleeper}\n[Unit]\nBefore=slow.service`,
  planned: sleeper,
  masked: sleeper,
  "odd-name@": sleeper,
};

const daemonize = 'setsid sleep infinity & echo $! >"$0"';
const config = {
  services: {
    ...Object.fromEntries(Object.keys(units).flatMap((name) => (name.endsWith("@") ? [] : [[name, { unit: name }]]))),
    odd: { unit: "odd-name@a\\x2db.service" },
    alias: { unit: "other-name.service" },
    absent: { unit: "absent.service" },
    nginx: { unit: "nginx.service" },
    forks: { pidFile: "/run/forks.pid", restart: ["sh", "-c", daemonize, "/run/forks.pid"] },
    hung: { pidFile: "/run/hung.pid", restart: ["sleep", "4343"], startTime: "1s" },
    stays: {
      pidFile: "/tmp/stays.pid",
      restart: ["sh", "-c", "echo $$ >/tmp/stays.pid; exec sleep infinity"],
      stop: ["pkill", "--pidfile", "/tmp/stays.pid"],
      user: "nobody",
    },
  },
  checks: { site: { http: "http://127.0.0.1/", every: "200ms", timeout: "500ms" } },
  commands: {
    words: { run: ["printf", "%s|", "$HOME", "${HOME}", "$$", "%h", "a b", ";", "\\n"] },
    where: { run: ["sh", "-c", "id -un; pwd; ip -brief link | wc -l; touch /etc/written; echo bad >&2; exit 3"] },
    hangs: { run: ["sh", "-c", "setsid sleep 4242 & sleep 4242"], timeout: "1s" },
  },
  allowReboot: true,
};

let lab, host, url;

beforeAll(async () => {
  const banner = { js: 'import{createRequire}from"node:module";const require=createRequire(import.meta.url);' };
  const options = { bundle: true, platform: "node", format: "esm", write: false, banner } as const;
  const driver = await build({
    ...options,
    mainFields: ["module", "main"],
    entryPoints: [labFile("services-driver.ts")],
  });
  lab = await Lab.start();
  host = await lab.addHost("host");
  await host.write("/opt/driver.mjs", driver.outputFiles[0].text);
  for (const [name, lines] of Object.entries(units)) {
    await host.write(
      `/usr/lib/systemd/system/${name}.service`,
      `[Install]\nWantedBy=lab.target\n[Service]\n${lines}\n`,
    );
  }
  await host.write("/etc/systemd/system/lab.target", "[Install]\nWantedBy=multi-user.target\n");
  // A unit that something wants stays loaded, as enabled ones do.
  await host.write("/etc/systemd/system/lab.target.d/active.conf", "[Unit]\nDefaultDependencies=no\n");
  await host.exec("ln -s /usr/lib/systemd/system/plain.service /etc/systemd/system/other-name.service");
  await host.exec("systemctl start lab.target; systemctl enable plain quits untidy self");
  await host.write("/etc/wakeherd/agent.jsonc", config);
  const override = "[Service]\nExecStart=\nExecStart=/usr/bin/node /opt/driver.mjs\n";
  await host.write("/etc/systemd/system/wakeherd-agent.service.d/driver.conf", override);
  await host.exec(`${CHECKOUT}/systemd/install.sh agent --no-start; systemctl daemon-reload`);
  await host.agent.start().catch(async (cause) => Promise.reject(new Error(await host.agent.log(), { cause })));
  url = `http://127.0.0.1:${await host.reach(7400)}`;
});
afterAll(() => lab?.end());

const seen = async () => (await fetch(url)).json();
const becomes = (name, facts) => expect.poll(async () => (await seen()).facts[name], { interval: 50 }).toEqual(facts);
const send = async (action, automatic) =>
  (await fetch(url, { method: "POST", body: JSON.stringify({ key: randomUUID(), action, automatic }) })).json();
const byRule = (type, service) => send({ type, service }, true);
const byPerson = (type, service) => send({ type, service }, false);
const refusal = (words) => ({ status: "refused", reason: expect.stringContaining(words) });
const DONE = { status: "done" };
const UP = { state: "running", up: true };
const FAILED = { state: "failed", up: false };
const STOPPED = { state: "stopped" };

async function started(name, unit = name) {
  await host.exec(["systemctl", "start", unit]);
  await becomes(name, UP);
}

/** Does something while the agent is not there to see it. */
async function unseen(script) {
  await host.agent.stop();
  await host.exec(script);
  await host.exec("systemctl reset-failed wakeherd-agent");
  await host.agent.start();
}

describe("units", () => {
  test("a killed unit is pushed as failed under each of its names, and a rule restarts it", async () => {
    await started("plain");
    await started("odd", config.services.odd.unit);
    await host.signalUnit("plain", "KILL");
    await host.signalUnit(config.services.odd.unit, "KILL");
    for (const name of ["plain", "alias", "odd"]) await becomes(name, FAILED);
    expect(await byRule("restart", "plain")).toMatchObject(DONE);
    await becomes("plain", UP);
  });

  test("an end by SIGTERM or by a clean exit is a death", async () => {
    await started("quits");
    await host.exec("touch /run/quit");
    await host.signalUnit("plain", "TERM");
    for (const name of ["plain", "quits"]) {
      await becomes(name, { state: "exited", up: false });
      expect(await byRule("restart", name)).toMatchObject(DONE);
    }
  });

  test("an administrator's stop is never a fault, even if the unit fails as it stops", async () => {
    await started("untidy");
    await host.exec("until test -e /run/untidy.service; do sleep 0.05; done; systemctl stop plain untidy");
    expect(await host.unitProperty("untidy", "ActiveState")).toBe("failed");
    for (const name of ["plain", "untidy"]) {
      await becomes(name, STOPPED);
      expect(await byRule("restart", name)).toMatchObject(refusal("stopped on purpose"));
      expect(await byRule("start", name)).toMatchObject(refusal("stopped on purpose"));
      expect(await byPerson("start", name)).toMatchObject(DONE);
      await becomes(name, UP);
    }
    expect((await seen()).sent.untidy).not.toContain("failed");
  });

  test("stops and deaths that the agent did not witness are told apart too", async () => {
    await started("self");
    await unseen("systemctl stop plain untidy; systemctl kill quits self; sleep 0.2; systemctl stop self");
    const { facts } = await seen();
    expect([facts.plain, facts.untidy, facts.self]).toEqual([STOPPED, STOPPED, STOPPED]);
    expect(facts.quits).toEqual({ state: "exited", up: false });
    for (const name of ["plain", "untidy", "self"]) {
      expect(await byRule("restart", name)).toMatchObject(refusal("stopped on purpose"));
    }
  });

  test("a stop of a unit that had already failed holds, and a try-restart is no stop", async () => {
    await started("crashed");
    await host.signalUnit("crashed", "KILL");
    await becomes("crashed", FAILED);
    await host.exec("systemctl try-restart crashed");
    expect(await byRule("restart", "crashed")).toMatchObject(DONE);
    await host.signalUnit("crashed", "KILL");
    await becomes("crashed", FAILED);
    await host.exec("systemctl stop crashed");
    await becomes("crashed", STOPPED);
    await unseen("true");
    expect(await byRule("restart", "crashed")).toMatchObject(refusal("stopped on purpose"));
    await unseen("systemctl start crashed; systemctl kill --signal KILL crashed");
    await becomes("crashed", FAILED);
    await host.exec("systemctl reset-failed crashed");
    await becomes("crashed", STOPPED);
  });

  test("a unit that is starting, stopping, waiting its turn or restarting itself is left alone", async () => {
    await started("queued");
    await host.exec("systemctl start --no-block slow");
    await becomes("slow", { state: "starting" });
    expect(await byRule("restart", "slow")).toMatchObject(refusal("starting"));
    await host.exec("touch /run/go");
    await becomes("slow", UP);
    await host.exec("systemctl stop --no-block slow; systemctl stop --no-block queued");
    await becomes("slow", { state: "stopping" });
    expect(await byRule("restart", "slow")).toMatchObject(refusal("stopping"));
    expect(await byRule("stop", "queued")).toMatchObject(refusal("job queued"));
    await host.exec("touch /run/end");
    await becomes("queued", STOPPED);

    await started("self");
    await host.signalUnit("self", "KILL");
    await becomes("self", { state: "restarting" });
    expect(await byRule("restart", "self")).toMatchObject(refusal("by itself"));
    await host.exec("systemctl stop self");
    await becomes("self", STOPPED);
  });

  test("a unit that systemd has given up on is failed, and can be restarted at once", async () => {
    await host.exec("systemctl start limited");
    await becomes("limited", FAILED);
    await host.exec("touch /run/mended");
    expect(await byRule("restart", "limited")).toMatchObject(DONE);
    await becomes("limited", UP);
  });

  test("masked and missing units are not down, and are seen to come back", async () => {
    await host.exec("systemctl mask masked; systemctl daemon-reexec");
    await becomes("masked", { state: "masked" });
    await becomes("absent", { state: "missing" });
    expect((await seen()).failures.services).toContain("systemd cannot load absent.service (not-found)");
    expect(await byRule("restart", "masked")).toMatchObject(refusal("masked"));
    expect(await byRule("restart", "absent")).toMatchObject({
      status: "failed",
      reason: expect.stringMatching(/not found/),
    });
    await host.write("/etc/systemd/system/absent.service", `[Service]\n${sleeper}\n`);
    await started("absent");
  });

  test("a rule may start what a rule stopped, until an administrator stops it too", async () => {
    await started("planned");
    expect(await byRule("stop", "planned")).toMatchObject(DONE);
    expect(await byRule("restart", "planned")).toMatchObject(refusal("stopped by a rule"));
    expect(await byRule("start", "planned")).toMatchObject(DONE);
    expect(await byRule("stop", "planned")).toMatchObject(DONE);
    await host.exec("systemctl stop planned");
    expect(await byRule("start", "planned")).toMatchObject(refusal("stopped on purpose"));
  });

  test("a frozen server fails only its check and is restarted; a stopped one is not", async () => {
    await host.write("/etc/systemd/system/nginx.service.d/quick.conf", "[Service]\nTimeoutStopSec=1\n");
    await host.exec("systemctl daemon-reload");
    await started("nginx");
    const checkIs = (up) => expect.poll(async () => (await seen()).facts.site.up).toBe(up);
    await checkIs(true);
    await host.signalUnit("nginx", "STOP");
    await checkIs(false);
    await becomes("nginx", UP);
    expect(await byRule("restart", "nginx")).toMatchObject(DONE);
    await checkIs(true);
    await host.exec("systemctl stop nginx");
    await checkIs(false);
    expect(await byRule("restart", "nginx")).toMatchObject(refusal("stopped on purpose"));
  });

  test("systemd is asked nothing while nothing happens, and the watch outlasts the bus", async () => {
    const cpuOfChildren = async () => host.exec(`cut -d' ' -f11 /proc/${await host.agent.pid()}/stat`);
    await expect
      .poll(async () => (await cpuOfChildren()) === (await host.exec("sleep 1").then(cpuOfChildren)))
      .toBe(true);
    await host.exec("systemctl restart dbus");
    await started("plain");
    await host.signalUnit("plain", "KILL");
    await becomes("plain", FAILED);
  });

  test("nothing automatic happens while dpkg runs", async () => {
    await host.write(
      "/tmp/slow/DEBIAN/control",
      "Package: slow\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n",
    );
    await host.write("/tmp/slow/DEBIAN/postinst", `#!/bin/sh\ntouch /run/installing\n${gate("installed")}\n`);
    await host.exec("chmod 755 /tmp/slow/DEBIAN/postinst; dpkg-deb --build /tmp/slow");
    const install = host.exec("dpkg --install /tmp/slow.deb");
    await host.exec("until test -e /run/installing; do sleep 0.05; done");
    expect(await byRule("restart", "plain")).toMatchObject(refusal("package upgrade"));
    expect(await byRule("restart", "forks")).toMatchObject(refusal("package upgrade"));
    expect(await byPerson("start", "untidy")).toMatchObject(DONE);
    await host.exec("touch /run/installed");
    await install;
    expect(await byRule("restart", "plain")).toMatchObject(DONE);
  });
});

describe("the root effector", () => {
  test("services start outside the sandboxes, as their account, and outlive the agent", async () => {
    for (const name of ["forks", "stays"]) {
      expect(await byRule("restart", name)).toMatchObject(DONE);
      await becomes(name, UP);
    }
    await unseen("systemctl stop 'wakeherd-effector*'");
    expect((await seen()).facts).toMatchObject({ forks: UP, stays: UP });
    expect(await host.exec("ps -o user= -p $(cat /tmp/stays.pid)")).toBe("nobody");
    const pid = await host.exec("cat /run/forks.pid");
    expect(await host.exec(`grep NoNewPrivs /proc/${pid}/status`)).toMatch(/0$/);
    expect(await host.exec(`readlink /proc/${pid}/ns/net`)).toBe(await host.exec("readlink /proc/1/ns/net"));
    await host.exec(["kill", "-KILL", pid]);
    await becomes("forks", FAILED);
    expect(await byPerson("stop", "stays")).toMatchObject(DONE);
    await becomes("stays", STOPPED);
  });

  test("a restart command that hangs is ended before the next", async () => {
    for (const _ of [1, 2]) expect(await byRule("restart", "hung")).toMatchObject({ status: "failed" });
    await expect.poll(() => host.exec("pgrep --count --full --exact '[^ ]*sleep 4343' --parent 1")).toBe("1");
  });

  test("a named command gets its words as written, and nothing of it outlasts its timeout", async () => {
    const run = (command) => send({ type: "run", command }, true);
    expect(await run("words")).toMatchObject({ ...DONE, output: "$HOME|${HOME}|$$|%h|a b|;|\\n|" });
    const where = await run("where");
    expect(where).toMatchObject({ status: "failed", reason: "The command where exited with status 3." });
    expect(where.output.trim().split("\n").sort()).toEqual(["/etc/wakeherd", "2", "bad", "root"]);
    expect(await run("hangs")).toMatchObject({ status: "failed", reason: expect.stringContaining("timeout of 1s") });
    await expect.poll(async () => (await host.run(["pgrep", "-fx", "sleep 4242"])).status).toBe(1);
  });

  test("it is open to the agent's account alone, and takes only names from its own config", async () => {
    const client = `const socket = require("net").connect("/run/wakeherd-effector.sock");
      socket.on("error", (error) => console.log(error.code)).write(process.argv[1] + "\\n");
      socket.pipe(process.stdout)`;
    const ask = (user, action) =>
      host.exec([
        "runuser",
        "-u",
        user,
        "--",
        "node",
        "-e",
        client,
        JSON.stringify({ action, automatic: false, resumes: false }),
      ]);
    expect(await ask("nobody", { type: "run", command: "words" })).toBe("EACCES");
    expect(await ask("wakeherd-agent", { type: "start", service: "ssh" })).toContain("names no service");
    expect(await ask("wakeherd-agent", { type: "run", command: "words", argv: ["id"] })).toContain("kind of order");
    expect(await host.exec("systemd-analyze security wakeherd-effector@x.service --threshold 25")).toContain("OK");
  });

  test.each([
    ["chmod g+w agent.jsonc", "chmod g-w agent.jsonc", "writable by root alone"],
    ["chown wakeherd-agent agent.jsonc", "chown root agent.jsonc", "must belong to root"],
    ["chmod o+w .", "chmod o-w .", "writable by root alone"],
  ])("it obeys no config after %s", async (spoil, mend, words) => {
    await host.exec(`cd /etc/wakeherd; ${spoil}`);
    const result = await send({ type: "run", command: "words" }, false);
    await host.exec(`cd /etc/wakeherd; ${mend}`);
    expect(result).toMatchObject(refusal(words));
  });

  test("an automatic reboot waits for stops and inhibitors, and is answered before the machine goes", async () => {
    const reboot = () => send({ type: "reboot" }, true);
    expect(await reboot()).toMatchObject(refusal("stopped on purpose"));
    await unseen(
      "rm /var/lib/wakeherd-agent/services.json; systemctl start plain quits untidy self; systemctl stop plain",
    );
    expect(await reboot()).toMatchObject(refusal("plain.service was stopped on purpose"));
    await started("plain");
    await host.exec("systemd-run --unit backup systemd-inhibit --who Backup --why 'copying the disk' sleep infinity");
    await expect.poll(() => host.exec("systemd-inhibit --list")).toContain("Backup");
    expect(await reboot()).toMatchObject(refusal("Backup inhibits shutdown: copying the disk"));
    await host.exec("systemctl stop backup");

    const boot = await host.bootId();
    await expect.poll(reboot).toMatchObject(DONE);
    await host.rebooted(boot);
    await host.shutDown();
    await host.boot();
    expect((await host.exec("tail -3 /var/lib/wakeherd-agent/intents")).split("\n")).toEqual([
      "stop",
      "reboot",
      "poweroff",
    ]);
  });
});

test("through a collector, a rule restarts a killed and a frozen nginx, but not a stopped one", async () => {
  const [head, web] = await lab.addHosts(["head", "web"]);
  const isFalse = (fact, name) => ({ fact, params: { name }, operator: "equal", value: false });
  const rule = {
    name: "nginx-down",
    level: "act",
    conditions: { any: [isFalse("service.up", "nginx"), isFalse("check.up", "site")] },
    event: { type: "restart", params: { service: "nginx" } },
  };
  const fleet = await Fleet.start(head, {
    rules: { "nginx.json": rule },
    config: { gate: { tries: { backoff: "1s" } } },
  });
  await web.write("/etc/systemd/system/nginx.service.d/quick.conf", "[Service]\nTimeoutStopSec=1\n");
  await web.exec("systemctl daemon-reload; systemctl start nginx");
  await fleet.join([web], { config: { services: { nginx: config.services.nginx }, checks: config.checks } });
  const outcomes = async () => (await fleet.cli("actions")).map(({ outcome }) => outcome).sort();

  await web.signalUnit("nginx", "KILL");
  await expect.poll(outcomes).toEqual(["succeeded"]);
  await web.signalUnit("nginx", "STOP");
  await expect.poll(async () => (await outcomes()).filter((outcome) => outcome === "succeeded")).toHaveLength(2);
  await web.exec("systemctl stop nginx");
  await expect
    .poll(() => fleet.cli("actions"))
    .toContainEqual(expect.objectContaining({ outcome: "refused", reason: expect.stringMatching(/stopped/) }));
  expect(await web.unitProperty("nginx", "ActiveState")).toBe("inactive");
});
