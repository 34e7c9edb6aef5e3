import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { installPath } from "../../shared/install.ts";
import { Fleet } from "../lab/fleet.ts";
import { Lab } from "../lab/lab.ts";
import { until } from "../lab/wait.ts";
import { inClosedNetwork } from "./apart.ts";
import { installDebian } from "./debian.ts";
import { row, type Row } from "./row.ts";

const TRIALS = 20;
/** Each trial kills a service of its own, so that nobody's backoff applies. */
const names = Array.from({ length: TRIALS }, (_, trial) => `app${trial}`);

const rules = names.map((name) => ({
  name,
  level: "act",
  conditions: { all: [{ fact: "service.up", params: { name }, operator: "equal", value: false }] },
  event: { type: "restart", params: { service: name } },
}));

/** Both scripts take a path without its ending. A service has been restarted when its own first command runs. */
const SERVE = 'date +%s%N >"$0.started"; echo $$ >"$0.pid"; exec sleep 600';
const KILL_AND_TIME = `
  pid=$(cat "$0.pid"); killed=$(date +%s%N); kill -KILL $pid
  for _ in $(seq 100); do
    sleep 0.25
    [ "$(cat "$0.pid")" = $pid ] || { echo $(( ($(cat "$0.started") - killed) / 1000 )); exit; }
  done
  echo "$0 was not restarted" >&2; exit 1`;

type Shell = (argv: string[]) => string | Promise<string>;

/** Milliseconds from each death to its restart. The pauses spread the deaths evenly over a one-second cycle. */
async function trials(folder: string, shell: Shell): Promise<number[]> {
  const times: number[] = [];
  for (const [trial, name] of names.entries()) {
    await delay(((trial * 7) % TRIALS) * (1000 / TRIALS));
    times.push(Number(await shell(["sh", "-c", KILL_AND_TIME, join(folder, name)])) / 1000);
  }
  return times;
}

/** The same script starts a service for Monit and for Wakeherd. It returns at once, as Monit needs. */
const startScript = (folder: string) => `#!/bin/sh\nsetsid sh -c '${SERVE}' "${folder}/$1" >/dev/null 2>&1 &\n`;

const pidServices = (folder: string) =>
  Object.fromEntries(
    names.map((name) => [name, { pidFile: `${folder}/${name}.pid`, restart: [`${folder}/start`, name] }]),
  );

const here: Shell = ([file, ...args]) => execFileSync(file!, args, { encoding: "utf8" });

async function untilWatched(cli: (...words: string[]) => Promise<unknown[]>): Promise<void> {
  await until("all services report", async () => (await cli("query", "service.up").catch(() => [])).length === TRIALS);
}

async function startMonit(folder: string): Promise<void> {
  const settings = [
    "set daemon 1",
    ...["idfile", "statefile", "pidfile", "log"].map((key) => `set ${key} ${folder}/${key}`),
  ];
  const checks = names.map(
    (name) => `check process ${name} with pidfile ${folder}/${name}.pid start program = "${folder}/start ${name}"`,
  );
  writeFileSync(`${folder}/monitrc`, `${[...settings, ...checks].join("\n")}\n`, { mode: 0o600 });
  writeFileSync(`${folder}/log`, "");
  spawn("monit", ["-I", "-c", `${folder}/monitrc`], { stdio: "ignore" }).unref();
  await until("Monit has started", async () => readFileSync(`${folder}/log`, "utf8").includes("started"));
}

async function startWakeherd(folder: string): Promise<void> {
  const bin = installPath("bin/wakeherd.js");
  const daemon = (...words: string[]) => spawn(process.execPath, [bin, ...words], { stdio: "ignore" }).unref();
  const cli = async <Output>(...words: string[]) =>
    JSON.parse(
      String(
        execFileSync(process.execPath, [bin, ...words, "--data", `${folder}/collector`, "--json"], { stdio: "pipe" }),
      ),
    ) as Output;
  mkdirSync(`${folder}/rules`);
  writeFileSync(`${folder}/rules/restart.json`, JSON.stringify(rules));
  writeFileSync(`${folder}/agent.json`, JSON.stringify({ services: pidServices(folder) }));
  daemon("collector", "--data", `${folder}/collector`, "--address", "127.0.0.1", "--rules", `${folder}/rules`);
  await until("the collector answers", () => cli("nodes").then(Boolean, () => false));
  const { token } = await cli<{ token: string }>("token", "create");
  daemon(
    "agent",
    "--data",
    `${folder}/agent`,
    "--address",
    "127.0.0.2",
    "--join",
    token,
    "--config",
    `${folder}/agent.json`,
  );
  await untilWatched(cli);
}

export async function byHand(watcher: "monit" | "wakeherd"): Promise<number[]> {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-restart-"));
  try {
    writeFileSync(`${folder}/start`, startScript(folder), { mode: 0o755 });
    for (const name of names) execFileSync(`${folder}/start`, [name]);
    await (watcher === "monit" ? startMonit : startWakeherd)(folder);
    return await trials(folder, here);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** With the shipped units on hosts with systemd, where each restart also starts the root effector. */
async function installed(kind: "unit" | "pidFile"): Promise<number[]> {
  const lab = await Lab.start();
  try {
    const [head, host] = await lab.addHosts(["head", "host"]);
    const folder = "/opt/apps";
    await host.write(`${folder}/start`, startScript(folder));
    await host.write(`${folder}/serve`, `#!/bin/sh\nexec sh -c '${SERVE}' "${folder}/$1"\n`);
    await host.write("/etc/systemd/system/app@.service", `[Service]\nExecStart=${folder}/serve %i\n`);
    await host.exec(`chmod +x ${folder}/*`);
    const starts = names.map((name) => (kind === "unit" ? `systemctl start app@${name}` : `${folder}/start ${name}`));
    await host.exec(starts.join("\n"));
    const units = Object.fromEntries(names.map((name) => [name, { unit: `app@${name}` }]));
    const fleet = await Fleet.start(head, { rules: { "restart.json": rules } });
    await fleet.join([host], { config: { services: kind === "unit" ? units : pidServices(folder) } });
    await untilWatched((...words) => fleet.cli(...words));
    return await trials(folder, (argv) => host.exec(argv));
  } finally {
    await lab.end();
  }
}

export async function run(): Promise<Row[]> {
  installDebian("monit", "procps");
  const peer = { name: "Monit, 1 s poll", figure: await inClosedNetwork<number[]>(import.meta.url, "byHand", "monit") };
  const figures = {
    "pid file, agent started by hand": await inClosedNetwork<number[]>(import.meta.url, "byHand", "wakeherd"),
    "pid file, through the root effector": await installed("pidFile"),
    "systemd unit, through the root effector": await installed("unit"),
  };
  return Object.entries(figures).flatMap(([kind, ours]) => [
    row({ quantity: `Death to restart: ${kind}`, unit: "ms", ours, target: { atMost: 250 } }),
    row({ quantity: `Death to restart beside Monit: ${kind}`, unit: "ms", ours, peer, target: { atMost: 0.5 } }),
  ]);
}
