import { generateKeyPairSync } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { connect } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { Datagrams } from "../../shared/wire/datagram.ts";
import { Announcement } from "../../shared/wire/generated/wire.js";
import { AGENT_PORT, COLLECTOR_PORT, LINK_PATH, MULTICAST_GROUP, MULTICAST_PORT } from "../../shared/wire/protocol.ts";
import { signSuccession } from "../../shared/wire/signed.ts";
import { formatToken, parseToken } from "../../shared/wire/token.ts";
import { LoopbackFleet, until, wakeherd } from "../support/daemons.ts";

async function start(options) {
  const fleet = await LoopbackFleet.start(options);
  onTestFinished(() => fleet.end());
  return fleet;
}

const firstPoint = async (fleet, nodes) =>
  (await fleet.api("/query", { query: { fact: "load.one", nodes } }))[0]?.points[0][0];
const summary = async (fleet) =>
  (await fleet.api("/nodes")).map(({ name, state, approved }) => [name, state, approved]);

test("the first node aggregates, and the next finds it by multicast and sends through it", async () => {
  const fleet = await start();
  await fleet.join(["a"]);
  await until("a aggregates", () => fleet.daemons[1].output.includes("this node is the aggregator"));
  await fleet.join(["b"]);
  await fleet.join(["c"], { domain: "other" });
  await expect
    .poll(() => fleet.cli("nodes"))
    .toMatchObject([
      { id: "1", name: "a", domain: "127.0.0.0/8", role: "aggregator", state: "up" },
      { id: "2", name: "b", domain: "127.0.0.0/8", role: "member", state: "up" },
      { id: "3", name: "c", domain: "other", role: "aggregator", state: "up" },
    ]);
  await expect
    .poll(() => fleet.cli("events", "--kind", "route"))
    .toMatchObject([{ node: "b", detail: { aggregator: "a", foundBy: "multicast" } }]);
  await expect.poll(async () => (await fleet.cli("node", "show", "b")).inventory?.cpu.cores).toBeGreaterThan(0);
  for (const secret of [join(fleet.data, "wakeherd.db"), join(fleet.daemons[1].data, "identity.json")]) {
    expect(statSync(secret).mode & 0o077).toBe(0);
  }
});

test("a wrong, expired, revoked or foreign token gets nothing, and both logs say why", async () => {
  const fleet = await start();
  const token = parseToken(fleet.token);
  const expired = await fleet.cli("token", "create", "--expires", "1ms");
  await fleet.cli("token", "revoke", fleet.token);
  for (const [text, cause] of [
    [formatToken({ ...token, secret: "x".repeat(32) }), "the join token is wrong"],
    [expired.token, "join token 2 expired"],
    [fleet.token, "join token 1 was revoked"],
  ]) {
    const agent = fleet.agent("a", { token: text });
    expect(await agent.exited).toBe(1);
    expect(agent.output).toContain(cause);
    expect(fleet.collector.output).toContain(`refused a join from ${agent.address}: ${cause}`);
  }
  const misled = fleet.agent("a", { token: formatToken({ ...token, fingerprint: "x".repeat(43) }) });
  expect(await misled.exited).toBe(1);
  expect(misled.output).toContain("did not make this token");
  expect(await fleet.cli("nodes")).toEqual([]);
});

test("an agent that starts before its collector joins later, and needs only --data from then on", async () => {
  const fleet = await start();
  await fleet.collector.stop();
  const agent = fleet.agent("early", { domain: "lab" });
  await until("it has tried", () => agent.output.includes("cannot join through"));
  fleet.collector.start();
  await until("it is up", async () => (await fleet.node("early")).state === "up");
  expect(await agent.stop()).toBe(0);
  await expect.poll(() => fleet.node("early")).toMatchObject({ state: "stopping" });
  agent.start(["agent", "--data", agent.data, "--address", agent.address]);
  await expect.poll(() => fleet.api("/nodes")).toMatchObject([{ id: "1", name: "early", domain: "lab", state: "up" }]);
});

test("a stranger gets no link, also by resuming a TLS session", async () => {
  const fleet = await start();
  const [aggregator] = await fleet.join(["a"]);
  await until("a aggregates", () => aggregator.output.includes("this node is the aggregator"));
  for (const [host, port] of [
    [fleet.collector.address, COLLECTOR_PORT],
    [aggregator.address, AGENT_PORT],
  ]) {
    const first = connect({ host, port, rejectUnauthorized: false }).resume();
    const [session] = await once(first, "session");
    first.destroy();
    for (const options of [{}, { session }]) {
      const socket = connect({ host, port, rejectUnauthorized: false, ...options });
      socket.write(`GET ${LINK_PATH} HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n`);
      expect(await readAll(socket)).toMatch(/403 Forbidden.*no valid certificate/s);
    }
  }
});

test("the database file of a stopped collector holds all of it", async () => {
  const fleet = await start();
  await fleet.join(["a"]);
  await fleet.collector.stop();
  for (const name of readdirSync(fleet.data))
    if (name !== "wakeherd.db") rmSync(join(fleet.data, name), { recursive: true });
  fleet.collector.start();
  await fleet.ready();
  await expect.poll(() => summary(fleet)).toEqual([["a", "up", true]]);
});

test("a second daemon on a data folder is refused", async () => {
  const fleet = await start();
  const [agent] = await fleet.join(["a"]);
  const spare = ["--address", `${fleet.network}.99`];
  const second = await wakeherd(["collector", "--data", fleet.data, ...spare]);
  expect(second).toMatchObject({ status: 1, stderr: expect.stringContaining("another collector is running") });
  expect((await wakeherd(["agent", "--data", agent.data, ...spare])).stderr).toMatch(/another agent is running/);
  expect(await summary(fleet)).toEqual([["a", "up", true]]);
});

test("a stranger on the multicast group gets no members, and the log says why", async () => {
  const fleet = await start();
  const [, member] = await fleet.join(["a", "b"]);
  const socket = createSocket("udp4");
  onTestFinished(() => socket.close());
  const address = `${fleet.network}.200`;
  await new Promise((resolve) => socket.bind(0, address, resolve));
  socket.setMulticastInterface(address);
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const domain = "127.0.0.0/8";
  const appointment = signSuccession(privateKey, {
    domain,
    cell: domain,
    serial: 999,
    holders: [{ node: 9, epoch: 998, addresses: [address] }],
  });
  const announcement = Announcement.encode({ appointment, epoch: 998 }).finish();
  for (const [fingerprint, cause] of [
    [parseToken(fleet.token).fingerprint, "the appointment is not signed by this fleet's collector"],
    ["x".repeat(43), "it is not from this fleet"],
  ]) {
    await until(cause, () => {
      socket.send(new Datagrams(fingerprint).encode({ domain, announcement }), MULTICAST_PORT, MULTICAST_GROUP);
      return member.output.includes(`ignored a datagram from ${address}: ${cause}`);
    });
  }
  expect(member.output).not.toContain("node 9");
});

test("a name stays with its node until an operator gives it to the reinstalled machine", async () => {
  const fleet = await start();
  const [original] = await fleet.join(["a"]);
  const since = await until("there is history", () => firstPoint(fleet, "a"));
  await fleet.cli("node", "label", "a", "room=b12");
  fleet.agent("a");
  await expect
    .poll(() => summary(fleet))
    .toEqual([
      ["a", "up", true],
      ["a~2", "up", false],
    ]);
  expect(await until("the claimant has history", () => firstPoint(fleet, "a~2"))).toBeGreaterThan(since);
  await expect(fleet.cli("node", "reclaim", "a")).rejects.toThrow(/a is up, so a~2 is another machine/);

  await original.stop();
  await until("the old one has gone", async () => (await fleet.node("a")).state !== "up");
  expect(await fleet.cli("node", "reclaim", "a")).toMatchObject([
    { id: "2", name: "a", approved: true, labels: { room: "b12" } },
  ]);
  expect(await firstPoint(fleet, "a")).toBe(since);
  await expect.poll(() => fleet.api("/nodes")).toMatchObject([{ id: "2", role: "aggregator" }]);
});

test("history follows a renamed host, which cannot take another's name or shed its protection", async () => {
  const fleet = await start({ config: { nodes: { head: { protected: true } } } });
  const agents = await fleet.join(["a", "b", "head"]);
  const since = await until("there is history", () => firstPoint(fleet, "a"));
  for (const [index, name] of ["fresh", "head", "free"].entries()) {
    await agents[index].stop();
    agents[index].start([...agents[index].args, "--name", name]);
  }
  await until("all three have spoken", () => fleet.collector.output.match(/now call/g)?.length === 3);
  expect(await fleet.api("/nodes")).toMatchObject([
    { name: "b" },
    { name: "fresh" },
    { name: "head", id: "3", protected: true },
  ]);
  expect(await firstPoint(fleet, "fresh")).toBe(since);
  await expect(fleet.cli("node", "rename", "b", "fresh")).rejects.toThrow(/another node is named fresh/);
  expect(await fleet.cli("node", "rename", "b", "c")).toMatchObject([{ id: "2", name: "c" }]);
});

test("a live copy of a node becomes a second node, with no actions until it is approved", async () => {
  const fleet = await start();
  const [, original] = await fleet.join(["first", "image"]);
  const data = join(fleet.folder, "copy");
  cpSync(original.data, data, { recursive: true, filter: (path) => !path.endsWith(".seg") });
  fleet.agent("clone", { data });
  await expect
    .poll(() => summary(fleet))
    .toEqual([
      ["clone", "up", false],
      ["first", "up", true],
      ["image", "up", true],
    ]);
  expect(await fleet.node("image")).toMatchObject({ id: "2", addresses: [original.address] });
  expect(fleet.collector.output).toContain("as a copy of image");
  expect(await fleet.cli("node", "approve", "clone")).toMatchObject([{ approved: true }]);
});

test("a copy on other hardware is known even while the original is off", async () => {
  const fleet = await start();
  const sysfs = join(fleet.folder, "sys");
  const card = join(sysfs, "class/net/eno1");
  mkdirSync(join(card, "device"), { recursive: true });
  writeFileSync(join(card, "addr_assign_type"), "0\n");
  writeFileSync(join(card, "address"), "52:54:00:00:00:01\n");
  const [original] = await fleet.join(["image"], { flags: ["--sysfs", sysfs] });
  await original.stop();
  writeFileSync(join(card, "address"), "52:54:00:00:00:02\n");
  await fleet.join(["clone"], { data: original.data, flags: ["--sysfs", sysfs] });
  expect(await summary(fleet)).toEqual([
    ["clone", "up", false],
    ["image", "stopping", true],
  ]);
  expect(JSON.parse(readFileSync(join(original.data, "identity.json"), "utf8")).node).toBe(2);
});

test("labels set on the collector win, and a revoked or removed node stays out, across a restart", async () => {
  const fleet = await start({ config: { nodes: { a: { labels: { rack: "7" } } } } });
  const [, revoked, removed] = await fleet.join(["a", "b", "c"], { config: { labels: { room: "own", rack: "own" } } });
  await until("there is history", () => firstPoint(fleet, "b"));
  expect(await fleet.cli("node", "label", "a", "room=set", "spare=x")).toMatchObject([
    { labels: { room: "set", rack: "7" } },
  ]);
  await fleet.cli("node", "label", "a", "spare-");
  await fleet.cli("node", "revoke", "b");
  await fleet.cli("node", "remove", "c");
  await expect(fleet.cli("node", "remove", "a,cc")).rejects.toThrow(/no node is named "cc"/);
  await until("b is told", () => revoked.output.includes("b was revoked"));
  await until("c is told", () => removed.output.includes("node 3 is not in the roster"));

  await fleet.collector.stop("SIGKILL");
  fleet.collector.start();
  await fleet.ready();
  await expect
    .poll(() => summary(fleet))
    .toEqual([
      ["a", "up", true],
      ["b", "off", false],
    ]);
  expect((await fleet.node("a")).labels).toEqual({ room: "set", rack: "7" });
  expect(await firstPoint(fleet, "b")).toBeDefined();
});

test("an unapproved copy cannot keep a name from a machine with a token, and goes when its original is revoked", async () => {
  const fleet = await start();
  const [original] = await fleet.join(["image"]);
  const data = join(fleet.folder, "copy");
  cpSync(original.data, data, { recursive: true, filter: (path) => !path.endsWith(".seg") });
  await fleet.join(["db"], { data });
  fleet.agent("db");
  await expect
    .poll(() => summary(fleet))
    .toEqual([
      ["db", "up", true],
      ["db~2", "up", false],
      ["image", "up", true],
    ]);
  expect(await fleet.cli("node", "revoke", "image")).toMatchObject([{ name: "image" }, { name: "db~2", state: "off" }]);
});
