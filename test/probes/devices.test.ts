import fc from "fast-check";
import { expect, test } from "vitest";
import { MOST_SERIES_PER_PROBE } from "../../shared/series.ts";
import { ReadingsDecoder, ReadingsEncoder } from "../../shared/wire/readings.ts";
import { factOf, machine, netDev } from "./machine.ts";

const RATE = "network.receiveBytesPerSecond";
const many = (count, name) => Object.fromEntries(Array.from({ length: count }, (_, index) => [name(index), index]));

test.each([
  [4294967000, 200],
  [9e12, 0],
])("a counter that falls from %d to %d starts a new baseline", (before, after) => {
  const host = machine(["network"]).step(netDev({ eth0: before }));
  expect(host.step(netDev({ eth0: after })).fact(RATE)).toEqual({ eth0: undefined });
  expect(host.step(netDev({ eth0: after + 70 })).fact(RATE)).toEqual({ eth0: 70 });
});

test("64-bit counters keep exact deltas, also on the wire and when other devices come and go", () => {
  const start = fc.oneof(fc.bigInt(2n ** 53n - 5000n, 2n ** 53n), fc.bigInt(0n, 2n ** 64n - 2n ** 45n));
  const steps = fc.array(fc.tuple(fc.oneof(fc.nat(3000), fc.nat(2 ** 31 - 1)), fc.boolean()), { minLength: 1 });
  const property = fc.property(start, steps, (counter, growths) => {
    const host = machine(["network"]).step(netDev({ eth0: counter }));
    const [encoder, decoder] = [new ReadingsEncoder(), new ReadingsDecoder()];
    for (const [growth, hasOther] of growths) {
      counter += BigInt(growth);
      host.step(netDev({ ...(hasOther && { br0: 1 }), eth0: counter }));
      expect(factOf(decoder.decode(encoder.encode(host.samples)), RATE).eth0).toBe(growth);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("thousands of short-lived container interfaces change nothing, and the card behind them is not lost", () => {
  const host = machine(["network"]);
  const layouts = new Set();
  for (let second = 0; second < 4; second++) {
    host.step(netDev({ lo: 0, ...many(5000, (index) => `veth${second}a${index}`), eth0: 500 * second }));
    layouts.add(host.samples[0].layout);
  }
  expect(host.fact(RATE)).toEqual({ lo: 0, eth0: 500 });
  expect(layouts.size).toBe(1);
});

test("past the limit, container interfaces are dropped first and the probe says so", () => {
  const host = machine(["network"], { allSeries: true, interfaces: { include: ["*"], exclude: [] } });
  host.step(netDev({ ...many(5000, (index) => `vethx${index}`), eth0: 1 }));
  expect(host.samples[0].layout.series).toHaveLength(MOST_SERIES_PER_PROBE);
  expect(host.fact(RATE)).toHaveProperty("eth0");
  expect(host.health("network")).toMatchObject({ status: "failure", detail: expect.stringContaining("limit of 625") });
  host.step(netDev({ eth0: 4 }));
  expect([host.fact(RATE), host.health("network").status]).toEqual([{ eth0: 3 }, "ok"]);
});

test("every device's figures follow its name through any change of the list", () => {
  const names = ["lo", "eth1", "eth10", "eth1.20", "e", "wlp0s20f3", "réseau", "br-a|b"];
  const host = machine(["network"]);
  let before = {};
  let second = 0;
  const property = fc.property(fc.shuffledSubarray(names), (present) => {
    second++;
    const now = Object.fromEntries(present.map((name) => [name, second * 10 ** names.indexOf(name)]));
    const rates = present.map((name) => [name, name in before ? now[name] - before[name] : undefined]);
    expect(host.step(netDev(now)).fact(RATE)).toStrictEqual(Object.fromEntries(rates));
    before = now;
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("include wins over exclude and over the defaults", () => {
  const interfaces = { include: ["eth*", "veth*b*9"], exclude: ["*"] };
  const host = machine(["network"], { interfaces }).step(netDev({ lo: 1, eth0: 1, vethab19: 1, vethab91: 1, xeth: 1 }));
  expect(Object.keys(host.fact(RATE))).toEqual(["eth0", "vethab19"]);
});

test("disks give throughput, requests, latency and busy time, without their partitions", () => {
  const diskstats = (counters) => ({
    diskstats: [
      "8 0 sda",
      "8 1 sda1",
      "65 160 sdaa",
      "65 161 sdaa1",
      "7 0 loop0",
      "259 1 nvme0n1p1",
      "179 1 mmcblk0p1",
      "259 2 md0p1",
      "259 3 loop0p1",
    ]
      .map((head) => `  ${head} ${counters}\n`)
      .join(""),
  });
  const host = machine(["disk"]).step(diskstats("0 0 0 0 0 0 0 0 0 0 0"));
  host.step(diskstats("10 1 80 20 4 1 16 40 0 250 60"));
  const facts = ["readBytesPerSecond", "writeBytesPerSecond", "readsPerSecond", "writeLatencySeconds", "busyPercent"];
  expect(facts.map((name) => host.fact(`disk.${name}`).sda)).toEqual([40960, 8192, 10, 0.01, 25]);
  host.step(diskstats("10 1 80 20 4 1 16 40 1 1254 60"));
  expect(host.fact("disk.busyPercent")).toEqual({ sda: 100, sdaa: 100 });
  expect(host.fact("disk.readLatencySeconds").sda).toBeUndefined();
});
