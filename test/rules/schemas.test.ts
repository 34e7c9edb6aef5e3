import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { writeSchemas } from "../../scripts/schemas.ts";
import { JsonFile } from "../../shared/config/json-file.ts";
import { isTestFile, jsonFilesIn } from "../../shared/rules/files.ts";
import { scratch } from "../support/core.ts";
import { leaf, rule } from "./rig.ts";

function published() {
  const folder = scratch();
  writeSchemas(folder);
  const read = (name) => z.fromJSONSchema(JSON.parse(readFileSync(join(folder, `${name}.json`), "utf8")));
  return (name, value) => read(name).safeParse(JSON.parse(JSON.stringify(value))).success;
}

test("the published schemas accept every shipped file, and plain configs", () => {
  const accepts = published();
  const refused = jsonFilesIn("rules").filter(
    (file) => !accepts(isTestFile(file) ? "rule-test" : "rule", JsonFile.read(file).value),
  );
  expect(refused).toEqual([]);
  expect(accepts("agent", { $schema: "x", interval: "1s", services: { web: { unit: "nginx.service" } } })).toBe(true);
  expect(accepts("collector", { $schema: "x", gate: { dryRun: true } })).toBe(true);
});

test("they know facts, operators, durations and keys", () => {
  const accepts = published();
  const busy = leaf("cpu.busyPercent", "not:lessThan", 1);
  const rules = [
    rule(busy),
    rule({ ...busy, fact: "cpu" }),
    rule({ ...busy, operator: "<" }),
    rule(busy, { for: "5" }),
    rule({ ...busy, params: { avg: "5m" } }),
  ];
  expect(rules.map((each) => accepts("rule", each))).toEqual([true, false, false, false, false]);
  expect([accepts("agent", { intervall: "1s" }), accepts("collector", { gates: {} })]).toEqual([false, false]);
});
