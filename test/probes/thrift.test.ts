import { join } from "node:path";
import { expect, test } from "vitest";
import { CompilerThrift } from "../../agent/compiler-thrift.ts";
import { readConfigApart } from "../../agent/config-apart.ts";
import { readAgentConfig } from "../../agent/config.ts";
import { Refusal } from "../../shared/refusal.ts";
import { scratch } from "../support/core.ts";
import { writeTree } from "./machine.ts";

const fileOf = (text) => join(writeTree(scratch(), { "agent.jsonc": text }), "agent.jsonc");

function spend(ms) {
  const before = process.cpuUsage();
  for (let used = before, spent = 0; spent < 1000 * ms; spent = used.user + used.system)
    used = process.cpuUsage(before);
}

test("the optimising compiler comes on for a burst of work, not for the same work spread over hours", () => {
  const thrift = new CompilerThrift(0);
  thrift.tick(5000, []);
  spend(250);
  thrift.tick(36_000_000, []);
  expect(thrift.optimising).toBe(false);
  spend(250);
  thrift.tick(36_005_000, []);
  expect(thrift.optimising).toBe(true);
});

test("it comes on at once on a machine with very many series", () => {
  const thrift = new CompilerThrift(0);
  thrift.tick(0, [{ values: new Float64Array(50) }]);
  expect(thrift.optimising).toBe(false);
  thrift.tick(1000, [{ values: new Float64Array(4000) }]);
  expect(thrift.optimising).toBe(true);
});

test("a config that a child has read is the same as one read here", async () => {
  const file = fileOf(
    JSON.stringify({
      labels: { room: "b12" },
      periods: { cores: "1s" },
      mounts: { exclude: ["/media/*"] },
      services: { web: { unit: "nginx" }, licence: { pidFile: "licence.pid", restart: ["./start"] } },
      checks: { shop: { http: "http://127.0.0.1:8080/a?b", status: [200] }, database: { tcp: "127.0.0.1:5432" } },
      commands: { clean: { run: ["./clean"] } },
    }),
  );
  const config = await readConfigApart(file);
  expect(config).toEqual(readAgentConfig(file));
  expect(config.checks.shop.target.url.port).toBe("8080");
});

test("the child's refusal keeps its file, line and cause", async () => {
  const file = fileOf('{\n  "probes": ["disks"]\n}');
  const error = await readConfigApart(file).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Refusal);
  expect(error.message).toBe(`${file}:2:14: "probes" cannot be "disks"; did you mean "disk"?`);
  await expect(readConfigApart(`${file}.none`)).rejects.toBeInstanceOf(Refusal);
});
