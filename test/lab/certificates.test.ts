import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect } from "node:tls";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readIdentity } from "../../agent/identity.ts";
import { Dialer } from "../../agent/uplink/dial.ts";
import { expiryOf } from "../../shared/net/peer.ts";
import { AGENT_PORT, COLLECTOR_PORT } from "../../shared/wire/protocol.ts";
import { LoopbackFleet, removeFolder, until } from "../support/daemons.ts";
import { OWN_CLOCK } from "./faketime.ts";

// One story, in order. The collector and "a" share a clock that the test moves. That of "b" stays ten years ahead of
// the true time, and that of "c" in 1970.

const DAY_MS = 86_400_000;
const folder = mkdtempSync(join(tmpdir(), "wakeherd-"));
const clockFile = join(folder, "clock");
const moved = { ...OWN_CLOCK, FAKETIME_TIMESTAMP_FILE: clockFile };
const clocks = {
  a: moved,
  b: { ...OWN_CLOCK, FAKETIME: "+3650d" },
  c: { ...OWN_CLOCK, FAKETIME: `-${Math.floor(Date.now() / DAY_MS) - 1}d` },
};
const config = { probes: ["load"], interval: "1s" };

let fleet, a, b, c, today;

function moveTo(day) {
  today = day;
  writeFileSync(`${clockFile}.new`, `+${day}d\n`);
  renameSync(`${clockFile}.new`, clockFile);
}

const daysLeft = (certificate) => Math.round((expiryOf(certificate) - Date.now()) / DAY_MS) - today;
const storedBy = ({ data }) => new X509Certificate(readIdentity(data).certificate);
const renewed = (...agents) =>
  expect.poll(() => agents.map((agent) => daysLeft(storedBy(agent)))).toEqual(agents.map(() => 90));
const summary = async () => (await fleet.api("/nodes")).map(({ name, state, approved }) => [name, state, approved]);
const allUp = (...names) =>
  expect.poll(summary).toEqual(expect.arrayContaining(names.map((name) => [name, "up", true])));
const routeOf = async (nodes) =>
  (await fleet.api("/events", { query: { kind: "route", nodes } })).at(-1)?.detail.aggregator;

async function shownAt(host, port) {
  const socket = connect({ host, port, rejectUnauthorized: false });
  await once(socket, "secureConnect");
  const certificate = socket.getPeerX509Certificate();
  socket.destroy();
  return certificate;
}

async function viewIsCurrent() {
  const { port } = new URL((await fleet.api("/login-links", { method: "POST" })).url);
  const certificate = await shownAt("127.0.0.1", Number(port));
  return Date.parse(certificate.validFrom) < Date.now() + today * DAY_MS && daysLeft(certificate) > 30;
}

/** The aggregator's answer to a member with this identity. */
function answerTo(identity, aggregator) {
  return new Promise((resolve) => {
    const message = () => (link.close(), resolve("a link"));
    const { node } = readIdentity(aggregator.data);
    const link = new Dialer(identity, undefined).dial(node, [aggregator.address], AGENT_PORT, {
      message,
      closed: resolve,
    });
  });
}

beforeAll(async () => {
  moveTo(0);
  // Spelt so, loopback gets HTTPS with a certificate of the collector's CA, as any other address does.
  const view = { listen: "[::ffff:127.0.0.1]:0" };
  fleet = await LoopbackFleet.start({
    rules: {},
    env: moved,
    config: { view, nodes: { late: { address: "127.0.0.250/8" } } },
  });
  const options = (name) => ({ domain: "lab", env: clocks[name], config: { ...config, aggregator: name === "b" } });
  [b, a, c] = await fleet.join(["b", "a", "c"], options);
  await until("both send through b", async () => (await routeOf("a")) === "b" && (await routeOf("c")) === "b");
});
afterAll(async () => {
  await fleet?.end();
  await removeFolder(folder);
});

test("certificates last 90 days, and are renewed in running daemons with no link lost", async () => {
  await renewed(a, b, c);
  await fleet.cli("backup", join(folder, "old.backup"));
  cpSync(a.data, join(folder, "image"), { recursive: true, filter: (path) => !path.endsWith(".seg") });
  const before = [a, b, c].map(({ output }) => output.length);
  moveTo(61);
  await renewed(a, b, c);
  await expect.poll(async () => daysLeft(await shownAt(fleet.collector.address, COLLECTOR_PORT))).toBe(90);
  expect(daysLeft(await shownAt(b.address, AGENT_PORT))).toBe(90);
  await expect
    .poll(async () => Date.parse((await fleet.api("/nodes/c")).certificateExpires))
    .toBe(expiryOf(storedBy(c)));
  for (const [index, { output }] of [a, b, c].entries()) {
    expect(output.slice(before[index])).not.toMatch(/lost the|cannot reach/);
  }
  await allUp("a", "b", "c");
});

test("a node that was off past its expiry is refused by its aggregator, renews, and is let in again", async () => {
  await c.stop();
  const old = readIdentity(c.data);
  moveTo(200);
  await renewed(a, b);
  await expect.poll(() => answerTo(old, b)).toContain("has expired");
  c.output = "";
  c.start();
  await renewed(c);
  await expect.poll(() => c.output).toMatch(/renewed this node's certificate.*sending to the aggregator/s);
});

test("a whole fleet that was off for a year comes back, also a node that cannot store its renewal and is killed", async () => {
  await Promise.all([a, b, c, fleet.collector].map((daemon) => daemon.stop("SIGKILL")));
  moveTo(565);
  mkdirSync(join(a.data, "identity.json.new"));
  for (const daemon of [fleet.collector, a, b, c]) daemon.start();
  await renewed(b, c);
  await expect.poll(() => a.output).toContain("cannot store the renewed certificate");
  await a.stop("SIGKILL");
  rmSync(join(a.data, "identity.json.new"), { recursive: true });
  writeFileSync(join(a.data, "identity.json.new"), '{"node":');
  a.start();
  await renewed(a);
  await allUp("a", "b", "c");
});

test("a clone of an image whose certificate expired long ago joins as a copy", async () => {
  const [clone] = await fleet.join(["clone"], { data: join(folder, "image"), env: moved, config });
  expect(await summary()).toContainEqual(["clone", "up", false]);
  await renewed(clone);
  await clone.stop("SIGKILL");
});

test("a collector restored from before the renewals takes its nodes back, also one that the config declares", async () => {
  const { token } = await fleet.api("/tokens", { body: {} });
  const late = fleet.agent("late", { token, env: moved, config });
  await until("it has reported", async () => (await fleet.node("late")).version);
  await fleet.collector.stop("SIGKILL");
  moveTo(700);
  await fleet.cli("restore", join(folder, "old.backup"), "--force");
  fleet.collector.start();
  await renewed(a, b, c, late);
  await allUp("a", "b", "c");
  await expect.poll(summary).toContainEqual(["late", "up", false]);
  await late.stop("SIGKILL");
});

test("a revoked node cannot renew, and with its expiry loses the aggregator too", async () => {
  await fleet.api("/nodes/revoke", { body: { nodes: "c" } });
  await c.stop("SIGKILL");
  const old = readFileSync(join(c.data, "identity.json"), "utf8");
  moveTo(800);
  c.output = "";
  c.start();
  await renewed(a, b);
  await expect.poll(() => c.output).toContain("c was revoked");
  await expect.poll(() => answerTo(readIdentity(c.data), b)).toContain("has expired");
  expect(readFileSync(join(c.data, "identity.json"), "utf8")).toBe(old);
});

test("the view's certificate is renewed before its end", async () => {
  moveTo(1610);
  await expect.poll(viewIsCurrent).toBe(true);
  await renewed(a, b);
});

test("certificates that were made while the collector's clock was ahead are replaced when it is put right", async () => {
  moveTo(0);
  await renewed(a, b);
  await expect.poll(viewIsCurrent).toBe(true);
  await allUp("a", "b");
});
