import { readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import * as z from "zod";
import { MOST_MODULE_BYTES } from "../../shared/checks/check.ts";
import { checkConfig } from "../../shared/checks/config.ts";
import { entryName } from "../../shared/config/entries.ts";
import { FileRefusal, JsonFile, type Fault } from "../../shared/config/json-file.ts";
import { validate } from "../../shared/config/validate.ts";
import { probesConfig } from "../../shared/probes/config.ts";
import { messageOf } from "../../shared/refusal.ts";
import { selectorSchema } from "../../shared/selector.ts";

const MOST_GROUPS = 1000;

/** The keys of a check that hold paths. All but `module` are on the node, where no folder is there to start from. */
interface WrittenCheck {
  module?: string;
  plugin?: string[];
  files?: string[];
  textfile?: string;
  certificate?: string;
  caFile?: string;
}

/** One entry of the file as it is written, which is how it travels, with the code of its checks' modules. */
export interface Group {
  select: unknown;
  settings: Record<string, unknown>;
  /** `null` takes away the check of an earlier group. */
  checks: Record<string, WrittenCheck | null>;
  modules: Record<string, string>;
}

const ownKey = (why: string) => z.never({ error: `cannot be pushed: ${why}` }).optional();
const restartsOnly = "only a node's own config says what may be restarted or run there";

const groupSchema = z.strictObject({
  $schema: z.string().optional(),
  description: z.string().optional(),
  select: selectorSchema.optional().describe("The nodes that get it. Default: all."),
  settings: z.strictObject(probesConfig).optional().describe("Probe settings, as in an agent's config"),
  checks: z.record(entryName, checkConfig("/").nullable()).optional().describe("Checks, as in an agent's config"),
  services: ownKey(restartsOnly),
  commands: ownKey(restartsOnly),
  allowReboot: ownKey(restartsOnly),
  allowPushed: ownKey("only a node's own config says what it accepts"),
});

const groupList = z.array(groupSchema).max(MOST_GROUPS, `must have at most ${MOST_GROUPS} groups`);
export const pushFileSchema = z.union([groupSchema, groupList]);

function readModule(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error(`${path} is not a file`);
  if (stats.size > MOST_MODULE_BYTES) throw new Error(`${path} is over the limit of ${MOST_MODULE_BYTES / 1024} KiB`);
  const code = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  if (code.trim() === "") throw new Error(`${path} is empty`);
  return code;
}

/** Throws a `FileRefusal`. `reading` hears of each module's path, also of one that cannot be read. */
export function readPushFile(file: string, reading: (path: string) => void): Group[] {
  const source = JsonFile.read(file);
  const isList = Array.isArray(source.value);
  validate(source, isList ? groupList : groupSchema);
  const faults: Fault[] = [];
  const groups = ([source.value].flat() as Partial<Group>[]).map(({ select = {}, settings = {}, checks = {} }, at) => {
    const modules: Group["modules"] = {};
    for (const [name, check] of Object.entries(checks)) {
      const fault = (key: string, cause: string): void =>
        void faults.push(source.fault([...(isList ? [at] : []), "checks", name, key], `"${key}" ${cause}`));
      const { module, plugin, files, textfile, certificate, caFile } = check ?? {};
      for (const [key, paths = []] of Object.entries({ plugin: plugin?.[0], files, textfile, certificate, caFile })) {
        if (![paths].flat().every(isAbsolute)) fault(key, "must be a path on the nodes that starts with /");
      }
      if (module === undefined) continue;
      const path = resolve(dirname(file), module);
      reading(path);
      try {
        modules[name] = readModule(path);
      } catch (error) {
        fault("module", `cannot be read: ${messageOf(error)}`);
      }
    }
    return { select, settings, checks, modules };
  });
  if (faults.length > 0) throw new FileRefusal(faults.slice(0, 100));
  return groups;
}
