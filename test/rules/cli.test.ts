import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/core.ts";
import { leaf, rule } from "./rig.ts";

const busy = leaf("cpu.busyPercent", "greaterThan", 80);

function wakeherd(args, files = {}) {
  const cwd = scratch();
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(cwd, name), typeof content === "string" ? content : JSON.stringify(content, null, 1));
  }
  const { status, stdout, stderr } = spawnSync(process.execPath, [join(process.cwd(), "bin/wakeherd.js"), ...args], {
    cwd,
    encoding: "utf8",
  });
  return { status, stderr, stdout, json: args.includes("--json") && stdout ? JSON.parse(stdout) : undefined };
}

test("check passes sound files, and lists the faults of others with file, line and cause", () => {
  expect(wakeherd(["rules", "check", ".", "--json"], { "a.json": rule(busy) })).toMatchObject({ status: 0, json: [] });
  const files = { "a.json": rule(busy), "b.json": rule(busy), "c.json": '{\n"for" "5m"}', "d.test.json": { test: [] } };
  const { status, json } = wakeherd(["rules", "check", ".", "none.json", "--json"], files);
  expect(status).toBe(1);
  expect(json).toMatchObject([
    { file: "b.json", line: 2, cause: expect.stringContaining("a.json is already named") },
    { file: "c.json", line: 2, column: 7, cause: "a colon is missing before this" },
    { file: "none.json", cause: expect.stringContaining("cannot be read") },
    { file: "d.test.json", cause: '"tests" is missing' },
    { file: "d.test.json", cause: expect.stringContaining('did you mean "tests"?') },
  ]);
});

test("rules test runs the tests beside a rule file, and fails with the place and what happened instead", () => {
  const steps = (alerts) => [{ at: "0s", facts: { "cpu.busyPercent": 90 }, alerts }];
  const tests = [
    { name: "right", steps: steps([{ rule: "r" }]) },
    { name: "wrong", steps: steps([]) },
  ];
  const { status, stdout } = wakeherd(["rules", "test", "a.json"], { "a.json": rule(busy), "a.test.json": { tests } });
  expect(status).toBe(1);
  expect(stdout).toMatch(
    /ok +a.test.json: right\nFAIL +a.test.json: wrong\n +a.test.json:27:16: at 0s the alerts are .*"firing"/,
  );
  expect(wakeherd(["rules", "test", "."], { "a.json": rule(busy) })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no rule tests"),
  });
});

test("replay prints one JSON value, and refuses history's options beside a CSV", () => {
  const files = { "a.json": rule(busy), "a.csv": "time,cpu.busyPercent\n2027-01-01 00:00,90\n2027-01-01 00:05,10\n" };
  expect(wakeherd(["rules", "replay", "a.json", "a.csv", "--json"], files).json).toMatchObject([
    { rule: "r", time: "2027-01-01T00:00:00.000Z", state: "firing" },
    { rule: "r", time: "2027-01-01T00:05:00.000Z", state: "resolved" },
  ]);
  expect(wakeherd(["rules", "replay", "a.json", "a.csv", "--since", "1h"], files).status).toBe(2);
});

test("the manual's table lists just what the facts command does", () => {
  const rows = readFileSync("docs/facts.md", "utf8")
    .split("\n")
    .filter((line) => line.startsWith("| `"))
    .map((line) =>
      line
        .replaceAll(/[`\\]/g, "")
        .split("|")
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
  const listed = wakeherd(["facts"]).stdout.trim().split("\n").slice(1);
  expect(rows).toEqual(listed.map((line) => line.split(/ {2,}/)));
});
