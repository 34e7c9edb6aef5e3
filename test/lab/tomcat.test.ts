import { afterAll, beforeAll, expect, test } from "vitest";
import { JsonFile } from "../../shared/config/json-file.ts";
import { installPath } from "../../shared/install.ts";
import { CHECKOUT } from "./daemon.ts";
import { Fleet } from "./fleet.ts";
import { Lab } from "./lab.ts";
import { until } from "./wait.ts";

// examples/tomcat on a host with Debian's Tomcat and the shipped units, which also runs a pushed module.

const example = (file) => JsonFile.read(installPath(`examples/tomcat/${file}`)).value;

/** The hosts' shared root has no Java, which would slow its build, so this machine's packages are copied in. */
const PACKAGED = `/usr/lib/jvm /etc/java-*-openjdk /usr/share/java /usr/share/tomcat10* /usr/libexec/tomcat10 /etc/tomcat10
  /var/lib/tomcat10 /usr/lib/systemd/system/tomcat10.service /usr/lib/sysusers.d/tomcat10.conf
  /usr/lib/tmpfiles.d/tomcat10.conf`;

let lab, web, fleet;

beforeAll(async () => {
  lab = await Lab.start();
  web = await lab.addHost("web");
  const head = await lab.addHost("head", { light: true });
  await lab.holder.exec(`cp -a --parents ${PACKAGED.replaceAll("\n", "")} /run/lab/web/root`);
  await web.write("/etc/default/tomcat10", 'JAVA_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"\n');
  await web.exec(`
    systemd-sysusers tomcat10.conf; systemd-tmpfiles --create tomcat10.conf
    cp -r ${CHECKOUT}/examples/tomcat/monitor /var/lib/tomcat10/webapps
    chgrp -R tomcat /etc/tomcat10; chown -R tomcat: /var/lib/tomcat10/webapps
    systemctl enable --now tomcat10`);
  const rules = { "tomcat.json": example("rules/tomcat.json"), "strain.json": example("rules/tomcat-strain.json") };
  fleet = await Fleet.start(head, { rules });
  await until(
    "Tomcat answers",
    async () => (await web.run("curl --fail 127.0.0.1:8080/monitor/metrics.jsp")).status === 0,
  );

  const config = example("agent.jsonc");
  config.checks.jvm.every = "2s";
  await fleet.join([web], { config: { ...config, allowPushed: { modules: true } } });
});
afterAll(() => lab?.end());

const latest = async (fact, param) => (await fleet.cli("query", fact, "--param", param))[0]?.points.at(-1)[1];

test("the JVM's and Tomcat's figures become facts, and only this host may read them", async () => {
  await expect
    .poll(() => latest("metric.perSecond", "jvm/tomcat_requests_total{name=http-nio-8080}"))
    .toBeGreaterThan(0);
  expect(await latest("metric.value", "jvm/tomcat_threads_max{name=http-nio-8080}")).toBe(200);
  expect(await latest("metric.value", "jvm/jvm_heap_used_bytes")).toBeGreaterThan(1e6);
  expect(await fleet.cli("alerts")).toEqual([]);
  const page = await fleet.host.exec(`curl --silent --head ${web.address}:8080/monitor/metrics.jsp`);
  expect(page).toMatch(/^HTTP\/1.1 403/);
});

test("a frozen Tomcat is restarted", async () => {
  await expect.poll(() => latest("check.up", "shop")).toBe(1);
  const frozen = await web.unitProperty("tomcat10", "MainPID");
  await web.signalUnit("tomcat10", "STOP");
  const action = { rule: "tomcat-down", node: "web", action: "restart", outcome: "succeeded" };
  await expect.poll(() => fleet.cli("actions"), { timeout: 180_000, interval: 2000 }).toMatchObject([action]);
  expect(await web.unitProperty("tomcat10", "MainPID")).not.toBe(frozen);
  expect(await web.exec("curl --silent 127.0.0.1:8080/")).toContain("It works");
});

test("a pushed module runs under an account of its own, and ends with its check even while it spins", async () => {
  const agent = await web.agent.pid();
  const code = `export default async ({ readFile }) => ({
    account: process.getuid(),
    uptime: parseFloat(await readFile("/proc/uptime")),
    key: await readFile("${web.agent.data}/identity.json").then(() => 1, () => 0),
  })`;
  await fleet.host.write("/etc/wakeherd/who.mjs", code);
  await fleet.host.write(
    "/etc/wakeherd/spin.mjs",
    "export default () => { for (const end = Date.now() + 2e5; Date.now() < end; ); }",
  );
  const checks = { who: { module: "who.mjs", timeout: "1m" }, spin: { module: "spin.mjs", timeout: "5m" } };
  await fleet.host.write("/etc/wakeherd/push.jsonc", { checks });
  await expect.poll(() => latest("metric.value", "who/uptime")).toBeGreaterThan(0);
  expect(await latest("metric.value", "who/key")).toBe(0);
  // systemd's range for the accounts that it makes up.
  expect(await latest("metric.value", "who/account")).toBeGreaterThanOrEqual(61_184);

  const running = async () => (await web.exec("systemctl list-units --no-legend 'wakeherd-module@*'")).match(/@/g);
  await expect.poll(running).toHaveLength(2);
  await fleet.host.write("/etc/wakeherd/push.jsonc", []);
  await expect.poll(running).toBeNull();
  expect(await web.agent.pid()).toBe(agent);
});
