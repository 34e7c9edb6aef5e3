import { readdirSync, realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { Refusal } from "../refusal.ts";

const JSON_ENDING = /\.jsonc?$/i;
const TEST_ENDING = /\.test(\.jsonc?)$/i;
const MOST_ENTRIES = 20_000;

export function isTestFile(file: string): boolean {
  return TEST_ENDING.test(file);
}

/** The rule file that a test file belongs to unless it names another. */
export function testedFile(testFile: string): string {
  return testFile.replace(TEST_ENDING, "$1");
}

export function testFileOf(ruleFile: string): string {
  return ruleFile.replace(/(\.jsonc?)?$/i, ".test$1");
}

/** What a rule with no name is called: its file's path from the rules folder, without the ending. */
export function stemOf(file: string, folder: string): string {
  return relative(folder, file).replace(JSON_ENDING, "");
}

function leadsToFolder(link: string): boolean {
  try {
    return statSync(link).isDirectory();
  } catch {
    // A broken link counts as a file, so that reading it reports the fault.
    return false;
  }
}

/** The JSON files in and below a folder, through links too. Hidden files, which editors leave about, are passed over. */
export function jsonFilesIn(folder: string): string[] {
  const files: string[] = [];
  const visited = new Set<string>();
  let count = 0;
  const visit = (path: string): void => {
    const real = realpathSync.native(path);
    if (visited.has(real)) return;
    visited.add(real);
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      if (++count > MOST_ENTRIES)
        throw new Refusal(`${folder} holds over ${MOST_ENTRIES} files; give rules a folder of their own`);
      if (entry.name.startsWith(".")) continue;
      const child = join(path, entry.name);
      if (entry.isDirectory() || (entry.isSymbolicLink() && leadsToFolder(child))) visit(child);
      else if (JSON_ENDING.test(entry.name) && (entry.isFile() || entry.isSymbolicLink())) files.push(child);
    }
  };
  visit(folder);
  return files.sort();
}
