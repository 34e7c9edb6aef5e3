import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { FileRefusal, JsonFile, type Fault } from "../../shared/config/json-file.ts";
import { compileRules, nameClashes } from "../../shared/rules/compile.ts";
import { isTestFile, jsonFilesIn, stemOf } from "../../shared/rules/files.ts";
import type { Rule } from "../../shared/rules/rule.ts";

export interface FoundFile {
  file: string;
  /** What a rule with no name in it is called. */
  stem: string;
  /** The path that it was found under. */
  path: string;
}

/** The files that these paths name or hold, each once. */
export function filesAt(paths: readonly string[]): FoundFile[] {
  const found = paths.flatMap((path) =>
    statSync(path, { throwIfNoEntry: false })?.isDirectory()
      ? jsonFilesIn(path).map((file) => ({ file, stem: stemOf(file, path), path }))
      : { file: path, stem: stemOf(path, dirname(path)), path },
  );
  return [...new Map(found.map((each) => [resolve(each.file), each])).values()];
}

/** Runs `read`, and adds to `faults` if it refuses a file. */
export function collecting<Result>(faults: Fault[], read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof FileRefusal)) throw error;
    faults.push(...error.faults);
    return undefined;
  }
}

/** The rules in these files, and their faults. Names must differ across all of them, as in a collector's folder. */
export function readRules(files: readonly FoundFile[]): { rules: Rule[]; faults: Fault[] } {
  const faults: Fault[] = [];
  const owners = new Map<string, string>();
  const rules = files.flatMap(({ file, stem }) => {
    const placed = collecting(faults, () => compileRules(JsonFile.read(file), stem)) ?? [];
    faults.push(...nameClashes(placed, file, owners));
    return placed.map(({ rule }) => rule);
  });
  return { rules, faults };
}

export function ruleFilesAt(paths: readonly string[]): FoundFile[] {
  return filesAt(paths).filter(({ file }) => !isTestFile(file));
}

/** The rules under these paths, which must be sound and not none. */
export function loadRules(paths: readonly string[]): Rule[] {
  const { rules, faults } = readRules(ruleFilesAt(paths));
  if (faults.length > 0) throw new FileRefusal(faults);
  if (rules.length === 0) throw new FileRefusal([{ file: paths[0]!, line: 1, column: 1, cause: "it holds no rule" }]);
  return rules;
}
