import { createSocket } from "node:dgram";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { AGENT_PORT, MULTICAST_GROUP, MULTICAST_PORT } from "../../shared/wire/protocol.ts";
import { formatToken, parseToken } from "../../shared/wire/token.ts";
import { LoopbackFleet, until, wakeherd } from "../support/daemons.ts";

let fleet, a, b;

async function doctor(data, ...words) {
  const { status, stdout, stderr } = await wakeherd(["doctor", "--data", data, "--json", ...words]);
  const lines = JSON.parse(stdout || "[]").map(
    ({ verdict, check, nodes, message, detail }) => `${verdict} ${check} ${nodes ?? "-"}: ${message} (${detail})`,
  );
  return { status, stderr, lines, faults: lines.filter((line) => line.startsWith("fault")) };
}

const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

function tokenFile(changes) {
  const file = join(fleet.folder, "token");
  writeFileSync(file, `\uFEFF${formatToken({ ...parseToken(fleet.token), ...changes })}\r\n`);
  return file;
}

beforeAll(async () => {
  fleet = await LoopbackFleet.start({ config: { nodes: { n2: { aggregator: false } } }, rules: {} });
  [a, b] = await fleet.join(["n1", "n2"], { config: { probes: ["load"], spool: { megabytes: 1 } } });
  await until("n2 sends through n1", () => b.output.includes("sending to the aggregator"));
});

afterAll(() => fleet?.end());

test("the collector examines its nodes, and that leaves no trace in their events", async () => {
  const events = await fleet.api("/events");
  const passes = like("^ok ports n\\[1-2]: the collector reaches", "^ok multicast n2", "^ok clock n\\[1-2]");
  await expect
    .poll(() => doctor(fleet.data), { interval: 1000 })
    .toMatchObject({ status: 0, faults: [], lines: expect.arrayContaining(passes) });
  const kinds = (await fleet.api("/events")).slice(events.length).map(({ kind }) => kind);
  // A loaded machine can make a node suspect, or change its route, at any time.
  expect(kinds.filter((kind) => !["state", "route", "election"].includes(kind))).toEqual([]);
});

test("what there is no time for is unchecked, and not passed", async () => {
  const ofFrozenAgent = async () => {
    a.signal("SIGSTOP");
    const call = { body: { nodes: "n1", within: "1ms" } };
    const findings = await fleet.api("/doctor", call).finally(() => a.signal("SIGCONT"));
    return findings.filter(({ nodes, check }) => nodes && /multicast|effector|disk/.test(check));
  };
  const late = { verdict: "unchecked", message: "the time ran out" };
  await expect.poll(ofFrozenAgent, { interval: 1000 }).toMatchObject([late, late, late]);
});

test("on a node it finds the agent's own --address and sends from no other", async () => {
  const senders = new Set();
  const listener = createSocket({ type: "udp4", reuseAddr: true });
  onTestFinished(() => listener.close());
  await once(listener.bind(MULTICAST_PORT, MULTICAST_GROUP), "listening");
  listener.addMembership(MULTICAST_GROUP, b.address);
  const mark = Buffer.from(parseToken(fleet.token).fingerprint, "base64url").subarray(0, 8);
  listener.on("message", (bytes, { address }) => bytes.includes(mark) && senders.add(address));

  const passes = like(
    `^ok agent -: it runs as process ${b.pid}`,
    "^ok ports -: the aggregator",
    "^ok multicast",
    "^ok clock",
  );
  await expect
    .poll(() => doctor(b.data), { interval: 1000 })
    .toMatchObject({ status: 0, faults: [], lines: expect.arrayContaining(passes) });
  await expect.poll(() => senders).toEqual(new Set([a.address, b.address]));
  expect(await doctor(b.data, "--address", a.address)).toMatchObject({
    status: 1,
    stderr: like("leave --address out")[0],
  });
});

test("a machine that never joined is examined with a token, which is not used up", async () => {
  const [data, address] = [join(fleet.folder, "none"), `${fleet.network}.99`];
  const squatter = createServer((socket) => socket.destroy()).listen(AGENT_PORT, address);
  onTestFinished(() => squatter.close());
  await once(squatter, "listening");
  const examine = (changes) => doctor(data, "--address", address, "--join-file", tokenFile(changes));
  const usual = ["no agent is running", "joined no fleet", "another program holds 7413/tcp"];

  const sound = await examine({});
  expect(sound).toMatchObject({ status: 1, faults: like(...usual) });
  expect(sound.lines).toEqual(expect.arrayContaining(like("^ok ports -: the collector answers", "^unchecked disk")));
  const moved = await examine({ hosts: [`${fleet.network}.98`] });
  expect(moved.faults).toEqual(like(...usual, "the collector is out of reach on 7412/tcp .*ECONNREFUSED"));
  expect(moved.lines).toContainEqual(like("^unchecked clock")[0]);
  expect(await fleet.api("/nodes")).toHaveLength(2);
});

test("a revoked node is told so, and with no agent and no --address nothing is multicast", async () => {
  await b.stop();
  await fleet.cli("node", "revoke", "n2");
  const { status, faults, lines } = await doctor(b.data);
  expect([status, faults]).toEqual([
    1,
    like("no agent is running", "the collector refuses this node .*n2 was revoked"),
  ]);
  expect(lines).toContainEqual(like("^unchecked multicast")[0]);
});

test("a pool that sleeps is at fault with no SSH key, also while its nodes are off, and so is a view with no port", async () => {
  const squatter = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => squatter.close());
  await once(squatter, "listening");
  const config = {
    view: { listen: `127.0.0.1:${squatter.address().port}` },
    power: { ssh: { port: AGENT_PORT } },
    nodes: { pc: { address: `${fleet.network}.97/24` }, web: { address: `${fleet.network}.96/24` } },
    pools: { lab: { nodes: "pc" }, always: { nodes: "web", keepAwake: 1 } },
  };
  const other = await LoopbackFleet.start({ config, rules: {} });
  onTestFinished(() => other.end());
  const faults = like("ports -: the live view has no port", "wol pc: no MAC", "ssh pc: .* the config has no key");
  expect(await doctor(other.data)).toMatchObject({ status: 1, faults });
});

test("a folder that does not exist is refused", async () => {
  expect(await doctor(join(fleet.folder, "typo"))).toMatchObject({ status: 1, stderr: like("does not exist")[0] });
});
