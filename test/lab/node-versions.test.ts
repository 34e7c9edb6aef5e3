import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, test } from "vitest";
import { installPath } from "../../shared/install.ts";
import { ask } from "./failover-rig.ts";
import { Fleet } from "./fleet.ts";
import { CACHE, labFile, outputOf, resultOf } from "./holder.ts";
import { Lab } from "./lab.ts";

// The npm package, outside the checkout, on the oldest and the newest Node. Every bundle runs, each under its unit.

const VERSIONS = (process.env.WAKEHERD_NODE_VERSIONS ?? "20.19 26").split(" ");
const folder = mkdtempSync(join(tmpdir(), "wakeherd-npm-"));
const nodeFolder = (version) => `${CACHE}/nodejs-${version}`;

const AGENT = {
  services: { web: { unit: "nginx.service" } },
  checks: {
    plugin: { plugin: ["echo", "OK|answer=42"], every: "2s", timeout: "1m" },
    module: { module: "fetch.mjs", every: "2s", timeout: "1m" },
  },
  jobs: { workers: ["plain"] },
};
const COLLECTOR = {
  timeZone: "UTC",
  nodes: { head: { cores: 2 } },
  pools: { always: { nodes: "head", keepAwake: 1, timetable: "week.csv" } },
  workers: { plain: { pool: "always" } },
};

const run = async (...command) => outputOf(await resultOf(spawn(command[0], command.slice(1))), command);

beforeAll(async () => {
  mkdirSync(CACHE, { recursive: true });
  for (const version of VERSIONS) {
    await run("flock", `${CACHE}/conda-lock`, labFile("install-conda.sh"), nodeFolder(version), `nodejs=${version}`);
  }
  // A copy is packed, since to pack the checkout would build it anew under the other tests.
  const script = `cd "$1"; mkdir copy
    tar -C "$0" --exclude=./node_modules --exclude=./.git --exclude=./test -c . | tar -C copy -x
    (cd copy; npm pkg delete scripts.prepare; npm pack --silent --pack-destination ..)
    CC=false CXX=false npm install --global --prefix npm --prefer-offline --no-audit ./wakeherd-*.tgz`;
  await run("sh", "-ec", script, installPath("."), folder);
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test.concurrent.for(VERSIONS)("on Node %s", async (version, { expect, onTestFinished }) => {
  const lab = await Lab.start();
  onTestFinished(() => lab.end());
  const head = await lab.addHost("head");
  await head.cutPower();
  await lab.holder.exec(`cd /run/lab/head/root; cp -a ${folder}/npm/. usr/
    mkdir opt/node; mount --bind -o ro ${nodeFolder(version)} opt/node`);
  await head.boot();
  await head.exec("umount /usr/bin/node; ln -sf /opt/node/bin/node /usr/bin/node; systemctl start nginx");
  await head.write("/etc/wakeherd/collector.jsonc", COLLECTOR);
  await head.write("/etc/wakeherd/week.csv", "date,start,end,title\n2040-03-01,09:00,11:00,Algebra\n");
  await head.write("/etc/wakeherd/agent.jsonc", AGENT);
  await head.write(
    "/etc/wakeherd/fetch.mjs",
    'export default async () => ({ status: (await fetch("http://127.0.0.1")).status })',
  );

  const installed = JSON.parse(await head.exec("wakeherd install collector --json"));
  expect(installed).toEqual({ daemon: "collector", unit: "wakeherd-collector.service", started: true });
  const fleet = Fleet.on(head);
  await head.exec("wakeherd install agent --join-file -", await fleet.token());
  expect(await head.exec(`/proc/${await head.agent.pid()}/exe --version`)).toContain(`v${version}.`);
  expect(await head.exec("readlink /usr/bin/wakeherd")).toContain("node_modules");

  const values = async (fact) => (await ask(fleet, `/query?fact=${fact}`)).map(({ points }) => points.at(-1)?.[1]);
  await expect.poll(() => values("metric.value")).toEqual(expect.arrayContaining([42, 200]));
  await expect.poll(() => values("service.up")).toEqual([1]);
  const classes = async () => JSON.stringify(await ask(fleet, "/classes?pool=always&from=2040-03-01"));
  await expect.poll(classes).toContain("Algebra");
  expect(await fleet.cli("restart", "head", "web")).toMatchObject([{ outcome: "succeeded" }]);
  const { id } = JSON.parse(await head.exec("wakeherd submit --json --estimate 1s --worker plain -- echo done"));
  await expect.poll(async () => (await fleet.cli("jobs", "output", `${id}`)).output).toBe("done\n");
  expect(await head.exec("curl --fail --silent http://127.0.0.1:7411/")).toContain("<title>Wakeherd");

  // What Node itself prints about a flag that it does not know, or a call that it has deprecated.
  expect(await head.exec("journalctl --sync; journalctl --unit 'wakeherd-*'")).not.toMatch(
    /unrecognized flag|bad option|Warning: /,
  );
});
