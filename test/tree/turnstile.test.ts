import { once } from "node:events";
import { connect as connectTcp } from "node:net";
import { PassThrough } from "node:stream";
import { connect } from "node:tls";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { Authority } from "../../collector/identity/authority.ts";
import { addressRanks } from "../../collector/ingest/address-ranks.ts";
import { MOST_UNDERWAY, Turnstile } from "../../collector/ingest/turnstile.ts";
import { createLinkServer } from "../../shared/net/link-server.ts";
import { fleetNode, memoryLog, openCore } from "../support/core.ts";

describe("the order of turns", () => {
  let time, turnstile, entered, ports;

  beforeEach(() => {
    vi.useFakeTimers();
    [time, entered, ports] = [{ now: 0, idleTime: 0 }, [], 0];
    turnstile = new Turnstile(
      (address) => address.replace(/\d+$/, ""),
      () => ({ ...time }),
    );
  });
  afterEach(() => vi.useRealTimers());

  /** The address is the rank, with a number. */
  function arrive(remoteAddress) {
    const socket = Object.assign(new PassThrough(), { remoteAddress, remotePort: ++ports });
    turnstile.arrive(socket, () => entered.push(socket));
    return socket;
  }

  function pass(ms, { idle }) {
    for (let step = 0; step < ms; step++) {
      time.now++;
      if (idle) time.idleTime++;
      vi.advanceTimersByTime(1);
    }
    return entered.map(({ remoteAddress }) => remoteAddress);
  }

  test("a collector with time to spare makes nobody wait", () => {
    for (let count = 1; count <= 100; count++) {
      turnstile.passed(arrive("stranger1"));
      expect(entered).toHaveLength(count);
      pass(1, { idle: true });
    }
    expect(vi.getTimerCount()).toBe(0);
  });

  test("one that never rests takes aggregators at once, then nodes, and strangers slowly", () => {
    for (const address of ["stranger1", "stranger2", "node1", "aggregator1"]) arrive(address);
    expect(pass(5, { idle: false })).toEqual(["stranger1", "aggregator1"]);
    expect(pass(50, { idle: false })).toEqual(["stranger1", "aggregator1", "node1"]);
    expect(pass(2, { idle: false })).toEqual(["stranger1", "aggregator1", "node1", "stranger2"]);
    expect(vi.getTimerCount()).toBe(0);
  });

  test("only so many handshakes are under way, and those that hang do not stop the rest", () => {
    for (let number = 0; number < 100; number++) arrive(`stranger${number}`);
    expect(pass(30, { idle: true })).toHaveLength(MOST_UNDERWAY);
    turnstile.passed(entered[0]);
    entered[1].emit("close");
    expect(pass(10, { idle: true })).toHaveLength(MOST_UNDERWAY + 2);
    expect(pass(5000, { idle: true })).toHaveLength(100);
  });

  test("an address that calls without end keeps no other out", () => {
    for (let count = 0; count < 1000; count++) arrive("stranger1");
    arrive("stranger2");
    for (let turn = 0; turn < 60; turn++) {
      arrive("stranger1");
      pass(50, { idle: false });
    }
    expect(pass(0, {})).toContain("stranger2");
  });

  test("higher ranks get most turns, but not all", () => {
    arrive("stranger0");
    for (let count = 0; count < 100; count++) ["stranger1", "node1", "aggregator1"].forEach(arrive);
    const turns = pass(80, { idle: false }).slice(1);
    const shareOf = (address) => turns.filter((each) => each === address).length;
    expect(["aggregator1", "node1", "stranger1"].map(shareOf)).toEqual([60, 10, 10]);
  });

  test("a connection that fails while it waits gets no turn", () => {
    const [, reset, closed] = ["node1", "node2", "node3", "node4"].map(arrive);
    reset.emit("error", new Error("ECONNRESET"));
    reset.destroy();
    closed.emit("close");
    expect(pass(100, { idle: true })).toEqual(["node1", "node4"]);
  });
});

test("on a real port, a client that waited completes its handshake, and none is begun for one that left or flooded", async () => {
  const time = { now: 0, idleTime: 0 };
  const turnstile = new Turnstile(
    () => "stranger",
    () => ({ ...time }),
  );
  const [arrived, begun] = [[], []];
  const pace = {
    arrive(socket, begin) {
      arrived.push(socket);
      turnstile.arrive(socket, () => (begun.push(arrived.indexOf(socket)), begin()));
    },
    passed: vi.fn((socket) => turnstile.passed(socket)),
  };
  const credentials = Authority.open(openCore().database).collectorCredentials();
  const server = createLinkServer({ credentials, log: memoryLog(), pace });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const place = { host: "127.0.0.1", port: server.address().port, rejectUnauthorized: false };
  onTestFinished(() => (arrived.forEach((socket) => socket.destroy()), void server.close()));
  const heard = async (client) => {
    const index = arrived.length;
    client.on("error", () => {});
    await expect.poll(() => arrived[index]?.bytesRead).toBeGreaterThan(0);
    return client;
  };

  await once(
    connect(place).on("error", () => {}),
    "secureConnect",
  );
  const patient = await heard(connect(place));
  (await heard(connect(place))).destroy();
  await heard(
    connectTcp(place, function () {
      this.write(Buffer.alloc(20_000));
    }),
  );
  await expect.poll(() => arrived.map(({ destroyed }) => destroyed)).toEqual([false, false, true, true]);

  const moving = setInterval(() => (time.now += 1000), 5);
  onTestFinished(() => clearInterval(moving));
  await once(patient, "secureConnect");
  await expect.poll(() => pace.passed.mock.calls.length).toBe(2);
  expect(begun).toEqual([0, 1]);
});

test("an address has the highest rank of the nodes that have it, also as a dual-stack port names it", () => {
  const nodes = [
    fleetNode(1, { addresses: ["10.0.0.1", "fd00::1"], role: "aggregator" }),
    fleetNode(2, { addresses: ["10.0.0.2", "10.0.0.1"] }),
  ];
  const addresses = ["10.0.0.1", "fd00::1", "::ffff:10.0.0.2", "10.0.0.3"];
  expect(addresses.map(addressRanks({ all: () => nodes }))).toEqual(["aggregator", "aggregator", "node", "stranger"]);
});
