import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { HTTPException } from "hono/http-exception";
import { syncFolder } from "../../../shared/durable-file.ts";
import { isWithin } from "../../../shared/path-within.ts";
import { codeOf, messageOf, Refusal } from "../../../shared/refusal.ts";
import { isTestFile } from "../../../shared/rules/files.ts";
import type { RuleFolder } from "../rule-folder.ts";
import { dressedAs, plainText } from "./file-text.ts";
import type { RuleFileJson } from "./json.ts";

const MOST_BYTES = 4 * 1024 * 1024;
const LEFT_OUT = "// The shipped file of this name is left out. Delete this one to bring it back.\n[]\n";

const isThere = (path: string): boolean => fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
const nearest = (path: string): string => (isThere(path) ? path : nearest(dirname(path)));
const versionOf = (bytes: Buffer): string => createHash("sha256").update(bytes).digest("hex").slice(0, 16);

/** Reads and writes a folder's rule files by their names. A write names the version that it replaces, or `null`. */
export class RuleFiles {
  readonly #folder: RuleFolder;

  constructor(folder: RuleFolder) {
    this.#folder = folder;
  }

  /** Refuses a name that leads out of the folder, or that would not be loaded. */
  pathOf(name: string): string {
    const isPlain = name.split("/").every((part) => /^[^.\\\p{Cc}][^\\\p{Cc}]*$/u.test(part));
    if (!isPlain)
      throw new Refusal("name a file in the rules folder, such as web/nginx.json; no part may start with a dot");
    if (!/\.jsonc?$/i.test(name)) throw new Refusal("a rule file's name ends in .json or .jsonc");
    if (isTestFile(name)) throw new Refusal("a name that ends in .test.json is for a rule's tests; choose another");
    return join(this.#folder.path, name);
  }

  origin(name: string): RuleFileJson["origin"] {
    const { shipped } = this.#folder;
    if (!shipped || !isThere(join(shipped, name))) return "own";
    return isThere(join(this.#folder.path, name)) ? "changed" : "shipped";
  }

  /** A file that does not exist has no version. */
  read(name: string): RuleFileJson {
    const { bytes, text } = this.#content(name);
    const about = { name, path: this.pathOf(name), origin: this.origin(name), readOnly: this.#obstacle(name) ?? null };
    return { ...about, text: plainText(text), version: bytes ? versionOf(bytes) : null };
  }

  /** Refuses what `write` and `remove` would. */
  expect(name: string, version: string | null): void {
    const now = this.read(name);
    if (now.readOnly) throw new Refusal(`${name} cannot be changed from here: ${now.readOnly}`);
    if (now.version === version) return;
    const what =
      version === null ? "exists already" : now.version === null ? "was deleted meanwhile" : "was changed meanwhile";
    throw new HTTPException(409, {
      message: `${name} ${what}, and is left as it is; read it again and merge your changes`,
    });
  }

  write(name: string, text: string, version: string | null): void {
    this.expect(name, version);
    const path = this.pathOf(name);
    const content = version === null ? text : dressedAs(this.#content(name).text, text);
    if (Buffer.byteLength(content) > MOST_BYTES)
      throw new Refusal(`${name} would be over the limit of 4 MiB; split it`);
    const old = fs.statSync(path, { throwIfNoEntry: false });
    // Renaming onto a link would replace the link.
    const target = old ? fs.realpathSync(path) : path;
    // Hidden, so that it is never loaded.
    const draft = join(dirname(target), `.wakeherd-${randomUUID()}`);
    try {
      const folder = fs.statSync(nearest(dirname(target)));
      for (let made = nearest(dirname(target)); made !== dirname(target); fs.chmodSync(made, folder.mode & 0o777)) {
        fs.mkdirSync((made = join(made, relative(made, target).split("/")[0]!)));
      }
      fs.writeFileSync(draft, content, { flag: "wx", mode: 0o600, flush: true });
      if (old) keepOwner(draft, old);
      // The unit's umask would hide a new file from those who may read its folder.
      fs.chmodSync(draft, old ? old.mode & 0o777 : folder.mode & 0o664);
      // The flush takes long enough for another editor to save.
      this.expect(name, version);
      // Unlike a rename, a link fails if the name has been taken.
      (old ? fs.renameSync : fs.linkSync)(draft, target);
      syncFolder(dirname(target));
    } catch (error) {
      throw codeOf(error) ? new Refusal(`${name} could not be saved: ${messageOf(error)}`) : error;
    } finally {
      fs.rmSync(draft, { force: true });
    }
  }

  /** Of a link, only the link goes. A shipped file is covered by an empty one, and deleting its cover brings it back. */
  remove(name: string, version: string): void {
    if (this.origin(name) === "shipped") return this.write(name, LEFT_OUT, version);
    this.expect(name, version);
    try {
      fs.unlinkSync(this.pathOf(name));
    } catch (error) {
      throw new Refusal(`${name} could not be deleted: ${messageOf(error)}`);
    }
  }

  #content(name: string): { bytes?: Buffer; text: string } {
    const own = this.pathOf(name);
    try {
      const path = this.origin(name) === "shipped" ? join(this.#folder.shipped!, name) : own;
      if (!isThere(path)) return { text: "" };
      const found = fs.statSync(path);
      if (!found.isFile() || found.size > MOST_BYTES) throw new Error("it is not a plain file of at most 4 MiB");
      const bytes = fs.readFileSync(path);
      return { bytes, text: new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes) };
    } catch (error) {
      throw new Refusal(`${name} cannot be read: ${messageOf(error)}`);
    }
  }

  #obstacle(name: string): string | undefined {
    const path = this.pathOf(name);
    try {
      const found = nearest(path);
      const real = fs.realpathSync(found);
      const isInside = (place: string): boolean =>
        !isThere(this.#folder.path) || isWithin(place, fs.realpathSync(this.#folder.path));
      if (!isInside(real) || !isInside(fs.realpathSync(nearest(dirname(path))))) {
        return "a link leads out of the rules folder; edit the file where it lies";
      }
      if (found === path && (fs.statSync(real).mode & 0o222) === 0) return "the file is marked read-only";
      fs.accessSync(found === path ? dirname(real) : real, fs.constants.W_OK);
      return undefined;
    } catch (error) {
      const remedy =
        codeOf(error) === "EROFS"
          ? "under systemd, add it to the unit's ReadWritePaths"
          : "let the collector's account write there";
      return `the collector cannot write in ${dirname(path)} (${codeOf(error)}); ${remedy}`;
    }
  }
}

function keepOwner(path: string, { uid, gid }: fs.Stats): void {
  try {
    fs.chownSync(path, process.getuid!() === 0 ? uid : -1, gid);
  } catch {
    // Only a member can give a file to a group, and the shipped unit forbids the call altogether.
  }
}
