import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { batchOf, parcelsIn } from "../../shared/wire/batch.ts";
import { Down, Frame, Up } from "../../shared/wire/generated/wire.js";
import { LoopbackFleet, until } from "../support/daemons.ts";
import { Rogue } from "./rogue.ts";

// One story, in order. "relay" is the aggregator that has been broken into, and "member" is a real agent.

let fleet, relay, member;

const routes = async () =>
  (await fleet.api("/events", { query: { kind: "route", nodes: "member" } })).map(({ detail }) => detail.aggregator);
function parcelsOf(bytes) {
  const { batch } = Up.decode(bytes);
  return batch ? parcelsIn(batch) : [];
}
const parcelsUp = () => relay.sent.flatMap(parcelsOf);
const parcelsDown = () => relay.received.flatMap((bytes) => Down.decode(bytes).parcels);

beforeAll(async () => {
  fleet = await LoopbackFleet.start({ rules: {} });
  relay = await Rogue.join(fleet, "relay", { mayAggregate: true });
  const run = ["sh", "-c", `echo run >>${join(fleet.folder, "runs")}; echo output-s3cret`];
  const config = { probes: ["load"], interval: "1s", aggregator: false, commands: { "command-s3cret": { run } } };
  [member] = await fleet.join(["member"], { domain: "lab", config });
  await until("it sends through the relay", async () => (await routes()).at(-1) === "relay");
  await fleet.api("/actions", { body: { nodes: "member", action: { type: "run", command: "command-s3cret" } } });
  await until("it has run", async () => (await fleet.api("/actions"))[0].output?.includes("output-s3cret"));
});
afterAll(() => fleet?.end());

test("it reads a member's readings, but not a command or its output", () => {
  const seen = Buffer.concat([...parcelsUp(), ...parcelsDown()].map(({ message }) => message)).toString("latin1");
  expect(seen).toContain("load");
  expect(seen).not.toContain("s3cret");
});

test("it cannot repeat a command", async () => {
  relay.uplink.role.aggregator.deliver(parcelsDown().filter(({ message }) => Down.decode(message).nonce.length === 0));
  await expect.poll(() => member.output).toContain("it is not sealed by the collector");
  expect(readFileSync(join(fleet.folder, "runs"), "utf8")).toBe("run\n");
});

test("it cannot alter a reading", async () => {
  await expect
    .poll(() => {
      const { slot, node, message } = parcelsUp().findLast((each) => Up.decode(each.message).frame.length > 0);
      const up = Up.decode(Buffer.from(message));
      up.frame[up.frame.length - 1] ^= 1;
      const parcels = [{ slot, node, message: Up.encode(up).finish() }];
      const { epoch } = relay.uplink.role.aggregator.office;
      relay.link.send(Up.encode({ batch: batchOf(epoch, parcels) }).finish());
      return fleet.collector.output;
    })
    .toContain("refused a message from member, relayed by relay: a frame does not carry its MAC");
});

test("it cannot have a member called dead, and the readings that it drops are replayed", async () => {
  const readings = async () =>
    (await fleet.api("/query", { query: { fact: "load.one", nodes: "member" } }))[0].points.map(([at]) => at);
  const [{ id: after }] = await fleet.api("/events", { query: { limit: 1 } });
  const dropped = [];
  relay.passes = (bytes) => {
    const frames = parcelsOf(bytes).map(({ message }) => Frame.decode(Up.decode(message).frame));
    dropped.push(...frames.filter((frame) => frame.readings.length > 0));
    return frames.length === 0;
  };
  // The one in the middle is too far from those that got through to be taken for either.
  const { time } = await until("three readings are dropped", () => dropped[2] && dropped[1], 100_000);
  await expect.poll(async () => (await routes()).at(-1)).toBe(null);
  await expect.poll(async () => (await readings()).some((at) => Math.abs(at - time) < 1000)).toBe(true);
  const states = await fleet.api("/events", { query: { kind: "state", nodes: "member", after } });
  expect(states.filter(({ detail }) => detail.state === "down")).toEqual([]);
});
