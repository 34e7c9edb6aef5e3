import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { faultText, type Fault } from "../../shared/config/json-file.ts";
import { Refusal } from "../../shared/refusal.ts";
import { isTestFile, testFileOf } from "../../shared/rules/files.ts";
import { counted, printJson, printLine } from "../output.ts";
import { collecting, filesAt } from "./load.ts";
import { readRuleTests } from "./test-file.ts";
import { runRuleTest } from "./test-run.ts";

interface TestResult {
  file: string;
  /** `null` if the file itself is at fault. */
  test: string | null;
  passed: boolean;
  faults: Fault[];
}

function testFilesAt(paths: readonly string[]): string[] {
  const files = paths.flatMap((path) => {
    const found = filesAt([path]).map(({ file }) => (isTestFile(file) ? file : testFileOf(file)));
    const tests = found.filter((file) => file === path || existsSync(file));
    if (tests.length === 0) throw new Refusal(`${path} has no rule tests; the tests of NAME.json go in NAME.test.json`);
    return tests;
  });
  return [...new Map(files.map((file) => [resolve(file), file])).values()];
}

export async function testRules(paths: readonly string[], json: boolean): Promise<void> {
  const results: TestResult[] = [];
  for (const file of testFilesAt(paths)) {
    const fileFaults: Fault[] = [];
    const tests = collecting(fileFaults, () => readRuleTests(file));
    if (!tests) results.push({ file, test: null, passed: false, faults: fileFaults });
    for (const test of tests ?? []) {
      const faults = await runRuleTest(test);
      results.push({ file, test: test.name, passed: faults.length === 0, faults });
    }
  }
  const failed = results.filter(({ passed }) => !passed).length;
  if (failed > 0) process.exitCode = 1;
  if (json) return printJson(results);
  for (const { file, test, passed, faults } of results) {
    printLine(`${passed ? "ok  " : "FAIL"}  ${file}${test === null ? "" : `: ${test}`}`);
    for (const fault of faults) printLine(`      ${faultText(fault)}`);
  }
  printLine(`${counted(results.length - failed, "test")} passed, ${failed} failed.`);
}
