import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const testFile = (status, ...tests) => ({
  name: "a.test.ts",
  status,
  assertionResults: tests.map((each) => ({ status: each })),
});

test.each([
  ["all passes", 0, [testFile("passed", "passed", "passed")], "2 passed, 0 failed", 0],
  ["a test fails", 1, [testFile("failed", "passed", "failed")], "1 passed, 1 failed", 1],
  ["a test is skipped", 0, [testFile("passed", "passed", "skipped")], "1 passed, 1 failed", 1],
  ["a file does not load", 1, [testFile("passed", "passed"), testFile("failed")], "1 passed, 1 failed", 1],
  ["an error escapes every test", 1, [testFile("passed", "passed")], "1 passed, 1 failed", 1],
  ["a step hangs and leaves no report", 124, undefined, "0 passed, 1 failed", 1],
  ["no test runs", 0, [], "0 passed, 0 failed", 1],
])("CI's last line and status when %s", (_, stepStatus, testResults, line, status) => {
  const folder = mkdtempSync(join(tmpdir(), "count-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "test.status"), `${stepStatus}\n`);
  if (testResults) writeFileSync(join(folder, "test.json"), JSON.stringify({ testResults }));

  const result = spawnSync(process.execPath, [".ci/count.js", folder], { encoding: "utf8" });
  expect([result.stdout.trimEnd().split("\n").at(-1), result.status]).toEqual([line, status]);
});
