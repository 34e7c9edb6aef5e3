// One collector under a cap on memory and CPU time takes all of this, and still serves its fleet.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { deflateRawSync } from "node:zlib";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { readIdentity } from "../../agent/identity.ts";
import { Dialer } from "../../agent/uplink/dial.ts";
import { Session } from "../../agent/uplink/session.ts";
import { callCollector } from "../../cli/client.ts";
import { createLinkServer } from "../../shared/net/link-server.ts";
import { Down, Frame, Up } from "../../shared/wire/generated/wire.js";
import { COLLECTOR, COLLECTOR_PORT, JOIN_PATH } from "../../shared/wire/protocol.ts";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { cap, HEAP } from "./caps.ts";

const MiB = 2 ** 20;
let fleet, view, agent;

beforeAll(async () => {
  fleet = await LoopbackFleet.start({ rules: {}, env: { NODE_OPTIONS: HEAP } });
  await cap(fleet.collector);
  view = new URL(
    /http:\/\/[\d.:]+/.exec(await until("it prints a link", () => /http:.*\n/.exec(fleet.collector.output)))[0],
  );
  [agent] = await fleet.join(["n"], { config: { probes: ["load"] } });
});
afterAll(() => fleet?.end());

const logged = (words) => expect.poll(() => fleet.collector.output).toContain(words);

async function open(localAddress, { hostname, port } = view) {
  const socket = connect({ host: hostname, port: Number(port), localAddress }).on("error", () => {});
  onTestFinished(() => socket.destroy());
  await once(socket, "connect");
  return socket;
}

const all = (count, condition) => ({ all: Array(count).fill(condition) });
const conditions = all(1, { fact: "load.one", operator: "greaterThan", value: 9 });
const MANY_CONDITIONS = {
  define: { a: conditions, b: all(12, { condition: "a" }) },
  conditions: all(12, { condition: "b" }),
};
const ruleFiles = (more) =>
  Array.from({ length: 5000 }, (_, at) => ({
    name: `f${at}`,
    text: JSON.stringify({ conditions, event: { type: "notify" }, ...more(at) }),
  }));

test.for([
  ["a large body", "/nodes/label", { nodes: "n".repeat(20 * MiB) }, "over the limit of 1024 KiB"],
  ["many faulty values", "/rules/replay", { files: Array(3_000_000).fill(1) }, "over the limit of 200,000 values"],
  [
    "deep nesting",
    "/nodes/label",
    JSON.parse(`${"[".repeat(999)}${"]".repeat(999)}`),
    "nesting is over the limit of 64",
  ],
  [
    "rule files that each name many nodes",
    "/rules/replay",
    { files: ruleFiles((at) => ({ select: { nodes: `r${at}n[1-100000]` } })) },
    "over the limit of 1,000,000 names",
  ],
  [
    "rule files that each have many conditions",
    "/rules/replay",
    { files: ruleFiles(() => MANY_CONDITIONS) },
    "over the limit of 100,000 conditions",
  ],
  [
    "a wish with many labels",
    "/place",
    { hosts: 2, labels: Object.fromEntries(Array(50_000).fill("").entries()) },
    "more than 64 labels",
  ],
  ["a padded range", "/nodes/remove", { nodes: `n[1-100000][1${" ".repeat(MiB / 2)}]` }, 'no node is named "n11"'],
  [
    "a span of many steps",
    "/query?fact=load.one&since=3650d&step=1s&aggregate=sum",
    undefined,
    "at most 100,000 steps",
  ],
])("the API refuses %s", async ([, route, body, cause]) => {
  await expect(fleet.api(route, { body })).rejects.toThrow(cause);
});

test("a query over a century costs no more than the readings that there are", async () => {
  await until("a reading is there", async () => (await fleet.api("/query?fact=load.one")).length > 0);
  expect(await fleet.api("/query?fact=load.one&since=36500d&step=1ms")).toHaveLength(1);
});

test("a caller past the rate is told to wait, a command does so, and others are served", async () => {
  const tokenFor = async (name) => (await fleet.api("/api-tokens", { body: { name } })).token;
  const [greedy, other] = [await tokenFor("greedy"), await tokenFor("other")];
  const socket = await open();
  const ask = `GET /api/gate HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${greedy}\r\n\r\n`;
  let [heard, asked] = ["", 0];
  socket.setEncoding("utf8").on("data", (more) => (heard += more));
  while (!heard.includes("HTTP/1.1 429") && asked < 20_000) {
    socket.write(ask.repeat(400));
    asked += 400;
    await until("all are answered", () => heard.split("HTTP/1.1 ").length > asked);
  }
  expect(heard).toContain("too many requests: the limit is 100 a second; try again in 1s");
  expect(heard.split("HTTP/1.1 200").length).toBeGreaterThan(1000);
  expect((await fetch(`${view.href}api/gate`, { headers: { authorization: `Bearer ${other}` } })).status).toBe(200);

  const apiTokenFile = join(fleet.folder, "token");
  writeFileSync(apiTokenFile, greedy);
  await Promise.all(Array.from({ length: 50 }, () => callCollector({ url: view, apiTokenFile }, "/gate")));
});

test("a user cannot keep many large bodies arriving", async () => {
  const { token } = await fleet.api("/api-tokens", { body: { name: "slow" } });
  const head = `POST /api/rules/check HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\n`;
  const sockets = await Promise.all(Array.from({ length: 9 }, () => open()));
  for (const socket of sockets) socket.write(`${head}Content-Length: ${8 * MiB}\r\n\r\n`);
  const [first] = await Promise.any(sockets.map((socket) => once(socket, "data")));
  expect(String(first)).toMatch(/^HTTP\/1.1 429/);
});

test("strangers on the agents' port push out each other, and no link", async () => {
  const identity = readIdentity(agent.data);
  const [warnings, heard] = [[], []];
  const server = createLinkServer({
    credentials: { ca: identity.ca, cert: identity.certificate, key: identity.privateKey },
    log: { warn: (line) => warnings.push(line) },
    mostMessageBytes: 100,
    mostStrangers: 2,
    objection() {},
    linked: (_, channel) => {
      channel.listen({ message: (bytes) => channel.send(bytes), closed() {} });
      channel.send(Buffer.from("hello"));
    },
  });
  const host = `${fleet.network}.202`;
  await once(server.listen(0, host), "listening");
  const { port } = server.address();
  const listener = { message: (bytes) => heard.push(String(bytes)), closed: (why) => heard.push(why) };
  const link = new Dialer(identity, host).dial(identity.node, [host], port, listener);
  onTestFinished(() => (link.close(), void server.close()));
  await expect.poll(() => heard).toEqual(["hello"]);

  await Promise.all(Array.from({ length: 3 }, () => open(host, { hostname: host, port })));
  await expect.poll(() => warnings).toEqual([expect.stringContaining("is at its limit of 2 connections")]);
  link.send(Buffer.from("still here"));
  await expect.poll(() => heard).toEqual(["hello", "still here"]);
});

test("one address that takes all connections loses its own, and keeps nobody out", async () => {
  const bystander = await open(`${fleet.network}.201`);
  const answer = text(bystander);
  bystander.write("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n");
  const warning = `the view's port is at its limit of 2000 connections; closing the oldest from ${fleet.network}.200`;
  for (let opened = 0; !fleet.collector.output.includes(warning) && opened < 10_000; opened += 100) {
    for (const socket of await Promise.all(Array.from({ length: 100 }, () => open(`${fleet.network}.200`))))
      socket.resume();
    await fleet.api("/gate");
  }
  await logged(warning);
  expect((await fetch(view)).status).toBe(200);
  bystander.end();
  expect(await answer).toContain("HTTP/1.1 200");
  expect(fleet.collector.output).not.toContain(`from ${fleet.network}.201`);
});

test("a stranger's request to join is refused before its description is checked", async () => {
  const refusal = async (addresses) => {
    const body = { secret: "wrong", publicKey: "", attempt: "a".repeat(32), description: { addresses } };
    const place = { host: fleet.collector.address, port: COLLECTOR_PORT, path: JOIN_PATH, method: "POST" };
    const [response] = await once(
      request({ ...place, rejectUnauthorized: false }).end(JSON.stringify(body)),
      "response",
    );
    return text(response);
  };
  expect(await refusal(Array(500_000).fill(1))).toContain("over the limit of 25,000 values");
  expect(await refusal(Array(20_000).fill(1))).toContain("token");
});

test("a node's messages are refused past their size, inflated size, fields, series and values", async () => {
  const { domain, id } = await fleet.node("n");
  await agent.stop("SIGKILL");
  const identity = readIdentity(agent.data);
  const offer = { services: [], checks: [], commands: [], reboot: false };
  const description = {
    name: "n",
    domain,
    labels: {},
    addresses: [agent.address],
    machineBoot: "",
    mayAggregate: true,
    offer,
  };
  let session;
  const link = new Dialer(identity, agent.address).dial(COLLECTOR, [fleet.collector.address], COLLECTOR_PORT, {
    message: (bytes) => Down.decode(bytes).nonce.length > 0 && session?.welcome(Down.decode(bytes)),
    closed() {},
  });
  onTestFinished(() => link.close());
  let sequence = 0;
  /** A collector that is held up ends sessions and terms, so each try has a new session and asks for the epoch. */
  const sendUntilRefused = (words, { tables, deflated, note }) =>
    until(`it logs "${words}"`, async () => {
      if (fleet.collector.output.includes(words)) return true;
      session = new Session(link, Buffer.from(identity.key, "base64"));
      const hello = { boot: 1, time: Math.round(performance.now()), description: JSON.stringify(description) };
      await until("it is welcome", () => session.open || session.greet(hello));
      const [{ epoch }] = await fleet.api("/domains");
      const times = { time: Math.round(performance.now()), wall: Date.now() };
      session.sendFrame(
        Frame.encode({ boot: 1, sequence: ++sequence, segment: sequence, ...times, epoch, tables }).finish(),
      );
      if (note) session.report({ note });
      if (deflated) link.send(Up.encode({ batch: { epoch, deflated } }).finish());
      await fleet.api("/gate");
      return false;
    });

  await sendUntilRefused("a batch is over the limit of 16 MiB once inflated", {
    deflated: deflateRawSync(Buffer.alloc(17 * MiB)),
  });
  await sendUntilRefused("a message is over the limit of 500000 fields", {
    deflated: deflateRawSync(Buffer.alloc(16 * MiB, "0a00", "hex")),
  });
  const layout = JSON.stringify(["p", 1000, [{}, Array(400_000).fill("a")]]);
  await sendUntilRefused("a probe has over 10000 series", { tables: [{ layout }] });
  await sendUntilRefused("over the limit of 100,000 values", {
    note: { topic: "jobs", json: `[${"{},".repeat(MiB)}{}]` },
  });
  link.send(Buffer.alloc(16 * MiB + 1));
  await logged(`closed the link of node ${id}: a message of ${16 * MiB + 1} bytes is over the limit`);

  const since = new Date().toISOString();
  agent.start();
  await expect.poll(() => fleet.api("/query", { query: { fact: "load.one", since } })).toHaveLength(1);
});
