import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { machine } from "node:os";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { JoinTokens } from "../../collector/identity/join-tokens.ts";
import { Archive } from "../../collector/joining/archives.ts";
import { joinCommand } from "../../collector/joining/command.ts";
import { Downloads } from "../../collector/joining/downloads.ts";
import { installPath } from "../../shared/install.ts";
import { openCore } from "../support/core.ts";

const SCRIPT = readFileSync(installPath("systemd/join.sh"), "utf8");

async function serve(source) {
  const { database, log } = openCore();
  const tokens = new JoinTokens(database);
  const downloads = new Downloads(tokens, log, source && new Archive(source));
  const server = createServer(downloads.before((_, response) => response.end("not a download")));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { secret } = tokens.create(3_600_000);
  const ask = (path, options = { method: "POST", body: secret }) =>
    fetch(`http://127.0.0.1:${server.address().port}${path}`, options);
  return { ask, tokens, secret };
}

const unzipped = async (response) => gunzipSync(await response.arrayBuffer()).toString();

test("a stranger gets the script, and makes the collector read and zip nothing", async () => {
  let reads = 0;
  const { ask, tokens } = await serve(async function* () {
    yield `${++reads}`;
  });
  expect(await (await ask("/join", {})).text()).toBe(SCRIPT);
  expect(await (await ask("/joining", {})).text()).toBe("not a download");
  const revoked = tokens.create(3_600_000);
  tokens.revoke(revoked.id);
  for (const body of [undefined, "guess", "x".repeat(257), revoked.secret, tokens.create(-1).secret]) {
    for (const part of ["package", `runtime?machine=${machine()}`]) {
      expect((await ask(`/join/${part}`, { method: "POST", body })).status).toBe(403);
    }
  }
  expect(reads).toBe(0);
});

test("the package has what an agent needs, as it lies on disk", async () => {
  const { ask } = await serve();
  const lines = (await unzipped(await ask("/join/package"))).trim().split("\n");
  const files = new Map(lines.map((line) => JSON.parse(line)).map((file) => [file.name, file]));
  for (const name of ["package.json", "bin/wakeherd.js", "dist/agent.js", "systemd/install.sh"]) {
    expect(files.get(name).content).toBe(readFileSync(installPath(name), "base64"));
  }
  expect(files.get("systemd/power/install.sh").mode).toBe(0o755);
  expect([...files.keys()].filter((name) => /^(node_modules|dist\/web)\//.test(name))).toEqual([]);
});

test("16 hosts download at a time from one archive, and those that leave give up their turns", async () => {
  const gate = new EventTarget();
  let reads = 0;
  const { ask, secret } = await serve(async function* () {
    reads++;
    await once(gate, "open");
    yield "the package";
  });
  const leave = new AbortController();
  const options = { method: "POST", body: secret, signal: leave.signal };
  const asked = Array.from({ length: 17 }, () => ask("/join/package", options).catch(() => {}));
  expect((await Promise.race(asked)).status).toBe(503);
  leave.abort();
  gate.dispatchEvent(new Event("open"));
  const sixteen = () => Promise.all(asked.slice(1).map(() => ask("/join/package").then(unzipped)));
  await expect.poll(sixteen).toEqual(Array(16).fill("the package"));
  expect(reads).toBe(1);
});

test("a failure to read the package is told, and not remembered", async () => {
  let reads = 0;
  const { ask } = await serve(async function* () {
    if (reads++ === 0) throw new Error("it is being upgraded");
    yield "the package";
  });
  const failed = await ask("/join/package");
  expect([failed.status, await failed.text()]).toEqual([500, "it is being upgraded"]);
  expect(await unzipped(await ask("/join/package"))).toBe("the package");
});

/** With no PATH, only the shell's builtins can run. */
const traced = (input) => spawnSync("/bin/sh", ["-x"], { input, env: { PATH: "/nowhere" }, encoding: "utf8" }).stderr;

test("the script runs nothing unless it is whole", () => {
  expect(traced(SCRIPT)).toContain("+ umask");
  for (let length = 0; length < SCRIPT.lastIndexOf("}"); length += 61) {
    expect(traced(SCRIPT.slice(0, length))).not.toMatch(/^\+/m);
  }
});

test("the command brackets IPv6 addresses, and leaves out a name that a shell would act on", () => {
  const hosts = ["fd00::1", "ana's box; reboot", "head.example.org"];
  const command = joinCommand({ hosts, port: 7412, fingerprint: `${"_-".repeat(21)}A`, secret: "s".repeat(32) });
  expect(command).toContain("for h in [fd00::1]:7412 head.example.org:7412;");
  expect(command).toContain(`sha256//${"/+".repeat(21)}A= `);
  expect(command).toMatch(/^echo '[^'\\!]*' \| sh$/);
});
