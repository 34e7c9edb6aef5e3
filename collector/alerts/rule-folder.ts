import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { FileRefusal, JsonFile, type Fault } from "../../shared/config/json-file.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { compileRules, nameClashes, type PlacedRule } from "../../shared/rules/compile.ts";
import { isTestFile, jsonFilesIn, stemOf } from "../../shared/rules/files.ts";
import { fingerprint, type Rule } from "../../shared/rules/rule.ts";
import type { Database } from "../storage/database.ts";

interface Version {
  /** The file's JSON, without comments or layout. */
  json: string;
  rules: PlacedRule[];
}

/**
 * The rule files of a folder. The last good version of each is kept in the database, and outlasts a broken one. A
 * shipped file counts as if it lay in the folder, until a file of that name does.
 */
export class RuleFolder {
  readonly path: string;
  readonly shipped: string | undefined;
  /** By file. The folder itself is the key if it cannot be read. */
  faults = new Map<string, readonly Fault[]>();
  readonly #database: Database;
  #inForce = new Map<string, Version>();
  #sources = new Map<string, string>();

  /** Starts with the versions that were in force when the collector last ran. */
  constructor(path: string, database: Database, shipped?: string) {
    this.path = path;
    this.shipped = shipped;
    this.#database = database;
    database.migrate("rule files", [
      "CREATE TABLE rule_files (file TEXT PRIMARY KEY, folder TEXT NOT NULL, json TEXT NOT NULL) STRICT",
    ]);
    const rows = database.all<{ file: string; folder: string; json: string }>("SELECT * FROM rule_files");
    for (const { file, folder, json } of rows) {
      try {
        this.#inForce.set(file, { json, rules: compileRules(new JsonFile(file, json), stemOf(file, folder)) });
      } catch (error) {
        // This release refuses what an earlier one took. Reading the file itself will say so.
        if (!(error instanceof FileRefusal)) throw error;
      }
    }
  }

  get rules(): { file: string; rule: Rule }[] {
    return [...this.#inForce].flatMap(([file, { rules }]) => rules.map(({ rule }) => ({ file, rule })));
  }

  /** Where a file was last read from. */
  sourceOf(file: string): string {
    return this.#sources.get(file) ?? file;
  }

  /** Each file's place in the folder, and where it is read from. */
  sources(): Map<string, string> {
    const folders = !this.shipped ? [this.path] : existsSync(this.path) ? [this.shipped, this.path] : [this.shipped];
    return new Map(
      folders.flatMap((folder) =>
        jsonFilesIn(folder)
          .filter((file) => !isTestFile(file))
          .map((file) => [join(this.path, relative(folder, file)), file]),
      ),
    );
  }

  /** The rules that a text would give as this file, or a `FileRefusal` with what would keep it from loading. */
  compile(file: string, text: string): Rule[] {
    const placed = compileRules(new JsonFile(file, text), stemOf(file, this.path));
    const others = this.rules.filter((each) => each.file !== file);
    const owners = new Map(others.map((each) => [each.rule.name, relative(this.path, each.file)]));
    const clashes = nameClashes(placed, file, owners);
    if (clashes.length > 0) throw new FileRefusal(clashes);
    return placed.map(({ rule }) => rule);
  }

  has(file: string): boolean {
    return this.#inForce.has(file);
  }

  /** Reads the files again, and says whether the rules in force have changed. */
  reload(): boolean {
    this.faults = new Map();
    try {
      this.#sources = this.sources();
    } catch (error) {
      const cause = `the rules folder cannot be read: ${messageOf(error)}`;
      if (![...this.#inForce.keys()].some((file) => file.startsWith(`${this.path}/`))) throw new Refusal(cause);
      this.faults.set(this.path, [{ file: this.path, line: 1, column: 1, cause }]);
      return false;
    }
    const [before, files] = [this.#inForce, [...this.#sources.keys()]];
    const versions = files.map((file) => ({ file, old: before.get(file), version: this.#read(file) }));
    // A name belongs to the file that had it first, so unchanged files go ahead.
    const isEdited = ({ old, version }: (typeof versions)[number]): number => (version === old ? 0 : old ? 1 : 2);
    const owners = new Map<string, string>();
    this.#inForce = new Map();
    for (const { file, old, version } of versions.sort((a, b) => isEdited(a) - isEdited(b))) {
      const clashes = nameClashes(version?.rules ?? [], file, owners);
      if (clashes.length > 0) this.faults.set(file, clashes);
      const kept = clashes.length === 0 ? version : old && nameClashes(old.rules, file, owners).length === 0 && old;
      if (kept) this.#inForce.set(file, kept);
    }
    const changed = [...before.keys(), ...files].some((file) => before.get(file) !== this.#inForce.get(file));
    if (changed) this.#database.writeSoon("rule files", () => this.#store());
    return changed;
  }

  #read(file: string): Version | undefined {
    const old = this.#inForce.get(file);
    try {
      const source = JsonFile.read(this.sourceOf(file));
      const json = JSON.stringify(source.value);
      if (json === old?.json) return old;
      // The file's other rules keep their objects, and so are not judged again.
      const known = new Map(old?.rules.map(({ rule }) => [fingerprint(rule), rule]));
      const rules = compileRules(source, stemOf(file, this.path));
      for (const placed of rules) placed.rule = known.get(fingerprint(placed.rule)) ?? placed.rule;
      return { json, rules };
    } catch (error) {
      if (!(error instanceof FileRefusal)) throw error;
      this.faults.set(file, error.faults);
      return old;
    }
  }

  #store(): void {
    this.#database.run("DELETE FROM rule_files");
    for (const [file, { json }] of this.#inForce) {
      this.#database.run("INSERT INTO rule_files VALUES (?, ?, ?)", file, this.path, json);
    }
  }
}
