import { FileRefusal, type Fault } from "../../shared/config/json-file.ts";
import { isTestFile } from "../../shared/rules/files.ts";
import { counted, printJson, printLine } from "../output.ts";
import { collecting, filesAt, readRules } from "./load.ts";
import { readRuleTests } from "./test-file.ts";

/** Checks rule files and their tests. Each folder is checked as a collector would load it, and each file by itself. */
export function checkRules(paths: readonly string[], json: boolean): void {
  const files = filesAt(paths);
  const faults: Fault[] = [];
  let ruleCount = 0;
  for (const path of new Set(paths)) {
    const read = readRules(files.filter((each) => each.path === path && !isTestFile(each.file)));
    faults.push(...read.faults);
    ruleCount += read.rules.length;
  }
  for (const { file } of files) if (isTestFile(file)) collecting(faults, () => readRuleTests(file));
  const distinct = [...new Map(faults.map((fault) => [JSON.stringify(fault), fault])).values()];
  if (distinct.length > 0) process.exitCode = 1;
  if (json) return printJson(distinct);
  if (distinct.length > 0) return new FileRefusal(distinct).message.split("\n").forEach(printLine);
  printLine(`No faults in ${counted(ruleCount, "rule")} in ${counted(files.length, "file")}.`);
}
