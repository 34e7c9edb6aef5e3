import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { httpServer, SECRET, smtpServer } from "../notify/servers.ts";
import { scratch } from "../support/core.ts";
import { LoopbackFleet, until, wakeherd } from "../support/daemons.ts";

function child(program, args) {
  const process = spawn(program, args, { stdio: "ignore" });
  const exited = once(process, "exit");
  const stop = () => (process.kill("SIGKILL"), exited);
  onTestFinished(stop);
  return { pid: process.pid, stop };
}

/** Debian's Alertmanager. `pages` is what it passes on to its own receiver. */
async function startAlertmanager() {
  const [folder, pager, spare] = [scratch(), await httpServer(), await httpServer()];
  await spare.stop();
  const { url } = spare;
  const route = { receiver: "pager", group_by: ["..."], group_wait: "0s", group_interval: "200ms" };
  const receivers = [{ name: "pager", webhook_configs: [{ url: pager.url, send_resolved: true }] }];
  writeFileSync(join(folder, "config.yml"), JSON.stringify({ route, receivers }));
  const flags = [
    `--config.file=${folder}/config.yml`,
    `--storage.path=${folder}`,
    `--web.listen-address=${new URL(url).host}`,
    "--cluster.listen-address=",
  ];
  const open = async () => (await fetch(`${url}/api/v2/alerts`)).json();
  let running;
  const restart = async () => {
    await running?.stop();
    running = child("prometheus-alertmanager", flags);
    await until("Alertmanager answers", open);
  };
  await restart();
  const pages = () =>
    pager.taken.flatMap(({ body }) =>
      JSON.parse(body).alerts.map(({ status, labels }) => `${status} ${labels.alertname}`),
    );
  return { url, open, restart, pages };
}

function rule(name, fact, operator, value) {
  return { name, level: "alarm", conditions: { all: [{ fact, operator, value }] }, event: { type: "notify" } };
}

function selfSigned() {
  const [key, cert] = ["key", "cert"].map((name) => join(scratch(), name));
  const request = "req -x509 -newkey ed25519 -nodes -subj /CN=mail -addext subjectAltName=IP:127.0.0.1".split(" ");
  execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "ignore" });
  return { file: cert, key: readFileSync(key), cert: readFileSync(cert) };
}

async function startFleet() {
  const { file, key, cert } = selfSigned();
  const [alertmanager, smtp] = [
    await startAlertmanager(),
    await smtpServer({ key, cert, disabledCommands: [], allowInsecureAuth: false }),
  ];
  const login = { security: "starttls", user: "ops", password: { env: "SMTP_PASSWORD" } };
  const receivers = {
    mail: { type: "email", host: "127.0.0.1", port: smtp.port, ...login, from: "w@a.test", to: "ops@a.test" },
    alertmanager: { type: "alertmanager", url: alertmanager.url, resendEvery: "500ms" },
  };
  const fleet = await LoopbackFleet.start({
    config: { notify: { receivers, groupWait: "2s", retry: { first: "200ms", longest: "500ms" } } },
    env: { SMTP_PASSWORD: SECRET, NODE_EXTRA_CA_CERTS: file },
    rules: {
      "check.json": rule("check-failing", "check.up", "equal", false),
      "service.json": rule("service-dead", "service.up", "equal", false),
      "node.json": rule("node-gone", "node.state", "in", ["down", "silent"]),
    },
  });
  onTestFinished(() => fleet.end());
  const subjects = () => smtp.taken.map(({ head }) => /^Subject: (.*)/m.exec(head.replaceAll("\r\n ", " "))[1]);
  return { fleet, alertmanager, smtp, subjects };
}

test("a failing check pages once by mail and Alertmanager, through restarts of everything, and then recovers", async () => {
  const { fleet, alertmanager, smtp, subjects } = await startFleet();
  const shop = await httpServer();
  const checks = { shop: { http: shop.url, every: "1s", timeout: "1s", failures: 1 } };
  await fleet.join(["web"], { config: { checks, labels: { "rack.row": "7", "9th": "yes" } } });

  shop.status = 500;
  await expect.poll(subjects).toEqual(["[alarm] check-failing (shop) on web"]);
  await expect.poll(alertmanager.pages).toEqual(["firing check-failing"]);
  const labels = { alertname: "check-failing", node: "web", name: "shop", severity: "critical", rack_row: "7" };
  expect(await alertmanager.open()).toMatchObject([{ labels }]);
  const [ack] = await fleet.cli("ack", "check-failing", "--node", "web", "--comment", "on it");
  expect(ack).toMatchObject({ node: "web", by: expect.stringMatching(/./), comment: "on it" });

  await fleet.collector.stop("SIGKILL");
  fleet.collector.start();
  await fleet.ready();
  await expect.poll(async () => (await fleet.node("web")).state).toBe("up");
  await expect.poll(() => fleet.api("/alerts")).toMatchObject([{ state: "firing" }]);
  expect(await fleet.cli("ack", "--list")).toMatchObject([{ by: ack.by, time: ack.time }]);
  expect(alertmanager.pages()).toEqual(["firing check-failing"]);

  await alertmanager.restart();
  await expect.poll(alertmanager.open).toMatchObject([{ labels }]);

  smtp.status = 451;
  shop.status = 200;
  await expect.poll(alertmanager.pages).toContain("resolved check-failing");
  await expect
    .poll(() => fleet.cli("notify", "outbox"))
    .toMatchObject([{ receiver: "mail", error: expect.stringContaining("451") }]);
  smtp.status = 250;
  await expect
    .poll(subjects)
    .toEqual(["[alarm] check-failing (shop) on web", "[recovered] check-failing (shop) on web"]);
  await expect.poll(alertmanager.open).toEqual([]);
  expect(smtp.taken[0].user).toBe("ops");
  expect(fleet.collector.output).not.toContain(SECRET);
});

test("a dead node covers the services that need it, which are sent when it returns and closed with their rule", async () => {
  const { fleet, alertmanager, smtp, subjects } = await startFleet();
  const service = (name, dependsOn) => {
    const [process, pidFile] = [child("sleep", ["300"]), join(fleet.folder, `${name}.pid`)];
    writeFileSync(pidFile, String(process.pid));
    return { ...process, config: { services: { [name]: { pidFile, restart: ["/bin/true"], dependsOn } } } };
  };
  const [api, db] = [service("api", ["store/db"]), service("db", [])];
  await fleet.join(["web"], { config: api.config });
  const [store] = await fleet.join(["store"], { config: db.config });

  await store.stop("SIGKILL");
  await expect.poll(subjects).toEqual(["[alarm] node-gone on store"]);
  await api.stop();
  await expect
    .poll(() => fleet.api("/alerts"))
    .toContainEqual(expect.objectContaining({ rule: "service-dead", state: "firing" }));
  store.start();
  await expect
    .poll(subjects)
    .toEqual(["[alarm] node-gone on store", "[recovered] node-gone on store", "[alarm] service-dead (api) on web"]);
  await expect.poll(alertmanager.open).toMatchObject([{ labels: { alertname: "service-dead" } }]);

  rmSync(join(fleet.rules, "service.json"));
  await expect.poll(alertmanager.open).toEqual([]);
  expect(await fleet.cli("notify", "test")).toMatchObject([{ ok: true }, { ok: true }]);
  expect(subjects().slice(3)).toEqual(["[alarm] wakeherd.test"]);
  await expect.poll(alertmanager.pages).toContain("firing wakeherd.test");

  await smtp.stop();
  const failed = await wakeherd(["notify", "test", "mail", "--data", fleet.data]);
  expect(failed).toMatchObject({ status: 1, stdout: expect.stringMatching(/mail +email +failed: .*ECONNREFUSED/) });
  expect((await wakeherd(["ack", "--data", fleet.data])).status).toBe(2);
});
