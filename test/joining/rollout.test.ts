import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Arrivals } from "../../cli/rollout/arrivals.ts";
import { publicKeyIn } from "../../cli/rollout/install.ts";
import { rolloutJson, summaryLines } from "../../cli/rollout/report.ts";
import { foldHostRange } from "../../shared/fold-host-range.ts";
import { expandHostRange } from "../../shared/host-range.ts";
import { BIN, LoopbackFleet, until, wakeherd } from "../support/daemons.ts";

/** Plays hosts that misbehave, and runs nothing. test/lab/joining.test.ts has the real ssh. */
const SSH = `#!/bin/sh
while [ "$1" != -- ]; do shift; done
echo "$2" >>"\${0%/*}/called"
case $2 in
hung*) exec sleep 600 ;;
chatty) exec yes ;;
nologin) echo "This account is currently not available."; exit 1 ;;
*) [ "$2" != alias ] || echo "It belongs to the Debian package."
   echo "This machine is in the fleet, as node $(cat "\${0%/*}/$2")." ;;
esac
`;

let fleet, env;
beforeAll(async () => {
  fleet = await LoopbackFleet.start({ rules: {} });
  writeFileSync(join(fleet.folder, "ssh"), SSH, { mode: 0o755 });
  env = { PATH: `${fleet.folder}:${process.env.PATH}` };
});
afterAll(() => fleet?.end());

const validTokens = async () => (await fleet.api("/tokens")).filter(({ state }) => state === "valid").length;

test("an interrupted rollout revokes its token, and still says what is left", async () => {
  const words = [BIN, "rollout", "hung[1-5]", "--parallel", "2", "--data", fleet.data, "--json"];
  const child = spawn(process.execPath, words, { env });
  const ended = Promise.all([text(child.stdout), once(child, "close")]);
  const called = join(fleet.folder, "called");
  await until("two hosts are called", () => existsSync(called) && readFileSync(called, "utf8").length === 12);
  expect(await validTokens()).toBe(2);
  child.kill("SIGINT");
  const [output, [status]] = await ended;
  const { hosts, retry } = JSON.parse(output);
  expect(hosts.map(({ outcome }) => outcome)).toEqual(["failed", "failed", "skipped", "skipped", "skipped"]);
  expect([status, retry, await validTokens()]).toEqual([1, "hung[1-5]", 1]);
});

test("a host that hangs is given up on", async () => {
  const { stdout } = await wakeherd(["rollout", "hung", "--timeout", "100ms", "--data", fleet.data], { env });
  expect(stdout).toContain("hung failed: not done after 100ms (--timeout), while connecting");
});

test("each host is matched to its node by id, and one that floods or shuts us out costs only itself", async () => {
  const config = { probes: ["load"] };
  await fleet.join(["web"], { config });
  fleet.agent("web", { config });
  const twin = await until("the twin joins", async () => (await fleet.api("/nodes")).find((node) => !node.approved));
  writeFileSync(join(fleet.folder, "alias"), (await fleet.node("web")).id);
  writeFileSync(join(fleet.folder, "web"), twin.id);
  const { stdout } = await wakeherd(["rollout", "chatty,nologin,alias,web", "--data", fleet.data, "--json"], { env });
  expect(JSON.parse(stdout)).toEqual({
    hosts: [
      { host: "chatty", outcome: "failed", reason: "it printed over 1 MiB" },
      { host: "nologin", outcome: "failed", reason: expect.stringContaining("account is currently not available") },
      { host: "alias", outcome: "up", node: "web", reason: "It belongs to the Debian package." },
      { host: "web", outcome: "up", node: twin.name, reason: expect.stringContaining("node reclaim web`") },
    ],
    up: 2,
    retry: "chatty,nologin",
  });
});

test("token create gives a pipe the token, or the command that holds it", async () => {
  const create = (...words) => wakeherd(["token", "create", "--data", fleet.data, ...words]);
  const plain = await create();
  expect(plain.stdout).toMatch(/^wh1\.\S+\n$/);
  expect(plain.stderr).not.toContain("wh1.");
  expect((await create("--command")).stdout).toMatch(/^echo '.* t=wh1\..*' \| sh\n$/);
});

test("a node counts once the collector has it up, also after a restart of the collector", async () => {
  const node = (state) => [{ id: "7", name: "pc", state, stateReason: "no heartbeat" }];
  const answers = [[], node("silent"), undefined, node("up")];
  const list = async () => answers.shift() ?? Promise.reject(new Error("no collector"));
  const { signal } = new AbortController();
  expect(await new Arrivals(list, 0).untilUp("7", signal)).toMatchObject({ state: "up" });
  await expect(new Arrivals(async () => node("silent"), 0).untilUp("7", signal)).rejects.toThrow("pc is silent");
});

test("hosts that fared alike share a line of the summary", () => {
  const off = (host) => ({ host, outcome: "unreachable", reason: `connect to host ${host} port 22: timed out` });
  const hosts = [{ host: "lab01", outcome: "up", node: "lab01" }, ...["lab02", "lab03", "lab07"].map(off)];
  expect(summaryLines(rolloutJson(hosts))).toEqual([
    "1 of 4 up.",
    "  lab[02-03,07] unreachable: connect to host HOST port 22: timed out",
    "To try the rest again, roll out to 'lab[02-03,07]'",
  ]);
});

test("a folded range names the same hosts", () => {
  expect(foldHostRange(["n9", "n10", "head", "10.0.0.1", "10.0.0.2", "r1.lab"])).toBe(
    "n[9-10],head,10.0.0.[1-2],r1.lab",
  );
  const names = fc.uniqueArray(fc.stringMatching(/^[ab-]{0,2}[0189]{1,3}[.a]?$|^a[0-9]{0,12}$/), { minLength: 1 });
  fc.assert(
    fc.property(names, (some) => {
      expect(expandHostRange(foldHostRange(some)).toSorted()).toEqual(some.toSorted());
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("only a public key is sent as the power key, however its file was saved", () => {
  expect(publicKeyIn("\uFEFF ssh-ed25519 AAAA+/= ana's key\r\n\r\n", "k")).toBe("ssh-ed25519 AAAA+/=");
  for (const content of ["-----BEGIN OPENSSH PRIVATE KEY-----\nb3Bl\n", "ssh-rsa AAAA\nssh-rsa BBBB\n", ""]) {
    expect(() => publicKeyIn(content, "k")).toThrow("k must hold one public key");
  }
});
