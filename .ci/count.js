// Prints the totals of a CI run from a folder of STEP.status files and vitest's STEP.json reports.
// Only tests pass. A skipped test fails, and so does a step or a test file that failed without a test to show for it.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

const folder = process.argv[2];
const failures = [];
let passed = 0;

for (const statusFile of readdirSync(folder).filter((file) => file.endsWith(".status"))) {
  const step = basename(statusFile, ".status");
  const report = join(folder, `${step}.json`);
  const failuresBefore = failures.length;
  for (const file of existsSync(report) ? JSON.parse(readFileSync(report, "utf8")).testResults : []) {
    const bad = file.assertionResults.filter((test) => test.status !== "passed");
    passed += file.assertionResults.length - bad.length;
    failures.push(...bad.map((test) => `${file.name}: ${test.fullName} (${test.status})`));
    if (file.status === "failed" && bad.length === 0) failures.push(file.name);
  }
  const status = readFileSync(join(folder, statusFile), "utf8").trim();
  if (status !== "0" && failures.length === failuresBefore) failures.push(`${step} exited with ${status}`);
}

for (const failure of failures) console.log(`FAILED ${failure}`);
console.log(`${passed} passed, ${failures.length} failed`);
process.exitCode = failures.length === 0 && passed > 0 ? 0 : 1;
