import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatDuration, parseDuration } from "../../shared/duration.ts";
import { expandHostRange } from "../../shared/host-range.ts";
import { inSubnet, localAddresses, subnetOf } from "../../shared/net/interfaces.ts";
import { printable } from "../../shared/printable.ts";

describe("durations", () => {
  test.each([
    ["250ms", 250],
    ["10s", 10_000],
    ["1h30m", 5_400_000],
    ["7d", 604_800_000],
    ["1.5m", 90_000],
  ])("%s", (text, ms) => {
    expect(parseDuration(text)).toBe(ms);
  });

  test.each(["", "5", "5 m", "5M", "-1s", "m", "1w", "999999d"])("%j is refused", (text) => {
    expect(() => parseDuration(text)).toThrow(/not a duration|limit/);
  });

  test("what is written can be read, to within its second unit", () => {
    const near = (ms) => Math.abs(parseDuration(formatDuration(ms)) - ms) <= Math.max(ms / 24, 500);
    expect(fc.check(fc.property(fc.nat(), near), { seed: 1 }).failed).toBe(false);
  });
});

describe("host ranges", () => {
  test.each([
    ["lab[08-10]", "lab08 lab09 lab10"],
    ["a, b[1,3-4] a", "a b1 b3 b4"],
    ["r[1-2]n[9-10].x", "r1n9.x r1n10.x r2n9.x r2n10.x"],
  ])("%s", (text, names) => expect(expandHostRange(text)).toEqual(names.split(" ")));

  test.each([
    ["lab[3-1]", /counts down/],
    ["lab[1-2", /do not pair up/],
    ["lab[a-c]", /numbers and spans/],
    [" , ", /empty/],
    ["n[1-999999999]", /over 100000 hosts/],
    ["a[1-999]b[1-999]", /over 100000 hosts/],
  ])("%s is refused", (text, cause) => expect(() => expandHostRange(text)).toThrow(cause));
});

describe("addresses", () => {
  test.each([
    ["10.10.41.7/23", "10.10.40.0/23"],
    ["127.0.0.1/8", "127.0.0.0/8"],
    ["fd00:1:2:3ff::9/56", "fd00:1:2:300::/56"],
    ["::1/128", "::1/128"],
  ])("%s lies in %s", (cidr, subnet) => {
    expect(subnetOf(cidr)).toBe(subnet);
    expect(inSubnet(cidr.split("/")[0], subnet)).toBe(true);
  });

  const entry = (cidr, internal = false) => ({ address: cidr.split("/")[0], cidr, internal });
  const devices = {
    lo: [entry("127.0.0.1/8", true)],
    eno1: [entry("fe80::1/64"), entry("fd00::5/64"), entry("10.0.0.5/24")],
    br0: [entry("10.1.0.5/24")],
    virbr0: [entry("192.168.122.1/24")],
    docker0: [entry("172.17.0.1/16")],
  };

  test("only real networks count, and a bridge that carries the host is one", () => {
    expect(localAddresses(undefined, devices).map(({ address }) => address)).toEqual([
      "10.0.0.5",
      "10.1.0.5",
      "fd00::5",
    ]);
  });

  test("a confined daemon has its one address, or none", () => {
    expect(localAddresses("127.0.0.9", devices)).toEqual([
      { device: "lo", address: "127.0.0.9", subnet: "127.0.0.0/8" },
    ]);
    expect(localAddresses("10.0.0.6", devices)).toEqual([]);
  });
});

test("escapes and line breaks in a name reach neither terminal nor log", () => {
  expect(printable("a\u001b[2J\nb\u202e")).toBe("a [2J b ");
});
