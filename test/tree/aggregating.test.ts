import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { readIdentity } from "../../agent/identity.ts";
import { Dialer } from "../../agent/uplink/dial.ts";
import { Recorder } from "../../agent/uplink/recorder.ts";
import { Session } from "../../agent/uplink/session.ts";
import { createLinkServer } from "../../shared/net/link-server.ts";
import { batchOf } from "../../shared/wire/batch.ts";
import { Down, Hello, Order, Up, Welcome } from "../../shared/wire/generated/wire.js";
import { AGENT_PORT, COLLECTOR } from "../../shared/wire/protocol.ts";
import { SessionKeys } from "../../shared/wire/session-keys.ts";
import { Rogue } from "../security/rogue.ts";
import { memoryLog } from "../support/core.ts";
import { LoopbackFleet, until } from "../support/daemons.ts";

async function start(options) {
  const fleet = await LoopbackFleet.start(options);
  onTestFinished(() => fleet.end());
  return fleet;
}

const lastRoute = async (fleet, nodes) =>
  (await fleet.api("/events", { query: { kind: "route", nodes } })).at(-1)?.detail.aggregator;

test("an operator can order a handover, but not to a node that is ineligible", async () => {
  const fleet = await start({ config: { nodes: { c: { aggregator: false } } } });
  await fleet.join(["a", "b", "c", "d"], (name) => ({ domain: "lab", config: { aggregator: name !== "d" } }));
  for (const name of ["c", "d"])
    await expect(fleet.cli("handover", "lab", "--to", name)).rejects.toThrow(/marked ineligible/);
  const [before] = await fleet.cli("domains");
  const after = await fleet.cli("handover", "a");
  expect(after).toMatchObject({ domain: "lab", aggregator: "b", nodes: 4 });
  expect(after.epoch).toBeGreaterThan(before.epoch);
  for (const name of ["a", "c", "d"]) await expect.poll(() => lastRoute(fleet, name)).toBe("b");
  const { detail } = (await fleet.cli("events", "--kind", "election")).at(-1);
  expect(detail.cause).toBe("local ordered a handover");
  expect(detail.candidates.find(({ node }) => node === "b")).toMatchObject({ leftOut: null });
});

test("a domain that outgrows one aggregator gets another", async () => {
  const fleet = await start({ config: { membersPerAggregator: 1 } });
  await fleet.join(["a", "b", "c", "d"], { domain: "big" });
  await expect
    .poll(() => fleet.api("/domains"))
    .toMatchObject([
      { domain: "big", cell: "big", aggregator: "a", nodes: 2 },
      { domain: "big", cell: "big#2", aggregator: "c", nodes: 2 },
    ]);
  await expect.poll(async () => [await lastRoute(fleet, "b"), await lastRoute(fleet, "d")]).toEqual(["a", "c"]);
});

test("an aggregator is told to hurry only while a live view is open", async () => {
  const fleet = await start();
  const relay = await Rogue.join(fleet, "relay", { mayAggregate: true });
  const isHurried = () => relay.uplink.role.aggregator?.watched;
  await expect.poll(isHurried).toBe(false);
  const { token } = await fleet.api("/api-tokens", { body: { name: "viewer" } });
  const { origin } = new URL((await fleet.api("/login-links", { method: "POST" })).url);
  const socket = new WebSocket(`${origin}/api/live`, { headers: { authorization: `Bearer ${token}` } });
  await once(socket, "open");
  await expect.poll(isHurried).toBe(true);
  socket.terminate();
  await expect.poll(isHurried).toBe(false);
});

test("an aggregator's own keys do not let it speak as a member", async () => {
  const fleet = await start();
  const [aggregator, member] = await fleet.join(["a", "b"], (name) => ({ config: { aggregator: name === "a" } }));
  const identity = readIdentity(aggregator.data);
  const key = Buffer.from(identity.key, "base64");
  await Promise.all([aggregator.stop(), member.stop()]);

  // It comes back as a program of the test's own, with the aggregator's identity.
  const recorder = new Recorder();
  const offer = { services: [], checks: [], commands: [], reboot: false };
  const about = (name) =>
    JSON.stringify({
      name,
      domain: "127.0.0.0/8",
      labels: {},
      addresses: [],
      machineBoot: "",
      mayAggregate: true,
      offer,
    });
  const link = new Dialer(identity, aggregator.address).dial(
    COLLECTOR,
    identity.collector.hosts,
    identity.collector.port,
    {
      closed() {},
      message(bytes) {
        const down = Down.decode(bytes);
        if (down.nonce.length > 0) session.welcome(down);
        else if (!session.open) session.greet({ boot: recorder.boot, time: Date.now(), description: about("a") });
      },
    },
  );
  onTestFinished(() => link.close());
  const session = new Session(link, key);
  await until("it has a session", () => session.open);

  const nonce = randomBytes(16);
  const keys = new SessionKeys("agent", key, nonce);
  const { frame } = new Recorder().record({ samples: [], health: [], time: Date.now(), epoch: 0 });
  const forged = [
    { nonce, sealed: keys.seal(Hello.encode({ boot: 1, time: Date.now(), description: about("b") }).finish()) },
    { frame, mac: keys.frameKey.macOf(frame) },
  ].map((up) => ({ slot: 1, node: 2, message: Up.encode(up).finish() }));
  await until("the forgery is refused", async () => {
    const epoch = (await fleet.api("/domains"))[0].epoch ?? 0;
    session.sendFrame(recorder.record({ samples: [], health: [], time: Date.now(), epoch }).frame, false);
    link.send(Up.encode({ batch: batchOf(epoch, forged) }).finish());
    return fleet.collector.output.includes(
      "refused a message from b, relayed by a: its greeting is not sealed with its key",
    );
  });
  expect(await fleet.node("b")).toMatchObject({ state: "stopping", addresses: [member.address] });
});

test("an aggregator's own keys do not let it speak as the collector", async () => {
  const fleet = await start();
  const [aggregator, member] = await fleet.join(["a", "b"], (name) => ({ config: { aggregator: name === "a" } }));
  await until("b sends through a", async () => (await lastRoute(fleet, "b")) === "a");
  const { ca, certificate, privateKey, key } = readIdentity(aggregator.data);
  fleet.collector.signal("SIGSTOP");
  await aggregator.stop("SIGKILL");

  const frames = [];
  const server = createLinkServer({
    credentials: { ca, cert: certificate, key: privateKey },
    log: memoryLog(),
    mostMessageBytes: 1e6,
    objection() {},
    linked(_, channel) {
      const send = (down) => channel.send(Down.encode(down).finish());
      send({ beat: { everyMs: 3000, upstream: true } });
      const message = (bytes) => {
        const up = Up.decode(bytes);
        if (up.nonce.length === 0) return bytes.length > 0 && frames.push(up);
        const nonce = randomBytes(16);
        const keys = new SessionKeys("collector", Buffer.from(key, "base64"), up.nonce, nonce);
        send({ nonce, sealed: keys.seal(Welcome.encode({}).finish()) });
        send({ sealed: keys.seal(Order.encode({ mayReplay: true }).finish()) });
      };
      channel.listen({ message, closed() {} });
    },
  });
  onTestFinished(() => void server.close());
  await once(server.listen(AGENT_PORT, aggregator.address), "listening");
  await expect
    .poll(() => member.output)
    .toContain("ignored a message from the aggregator (node 1): it is not sealed by the collector");
  await expect.poll(() => member.output).toContain("nothing gets through it to the collector");
  expect(frames).toEqual([]);
});

test("agents that stop together with their aggregator all get their goodbye through", async () => {
  const fleet = await start();
  const agents = await fleet.join(["a", "b", "c", "d"]);
  await until("d sends through a", async () => (await lastRoute(fleet, "d")) === "a");
  await Promise.all(agents.map((agent) => agent.stop()));
  expect((await fleet.api("/nodes")).map(({ state }) => state)).toEqual(Array(4).fill("stopping"));
});
