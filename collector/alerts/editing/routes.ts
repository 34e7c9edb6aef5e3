import { relative } from "node:path";
import * as z from "zod";
import { LEVELS } from "../../../shared/alert.ts";
import { FileRefusal } from "../../../shared/config/json-file.ts";
import { Refusal } from "../../../shared/refusal.ts";
import { fingerprint, type Rule } from "../../../shared/rules/rule.ts";
import { route, type Route } from "../../api/routes.ts";
import { nextTurn } from "../../history/turns.ts";
import { ruleNamed } from "../routes.ts";
import type { RuleFolder } from "../rule-folder.ts";
import { plainText } from "./file-text.ts";
import { checkSchema, ruleFileSchema, ruleFilesSchema, savingSchema, vocabularySchema } from "./json.ts";
import type { OutlookJson, SavingJson } from "./json.ts";
import { withLevel } from "./level-edit.ts";
import { actsAnew, outlookOf, type Seer } from "./outlook.ts";
import { RuleFiles } from "./rule-files.ts";
import { vocabularyOf } from "./vocabulary.ts";

const MOST_BODY_KIB = 8192;

const name = z.string().min(1).max(200).describe("A rule file's path from the rules folder");
const text = z.string().max(4 * 1024 * 1024);
const version = z.string().max(64).describe("The version that was read. Any other on disk is a conflict: 409.");
const act = z.boolean().default(false).describe("Confirms that rules may begin to act, or act differently");

interface Draft {
  name: string;
  text: string;
  version: string | null;
  act: boolean;
}

interface Parts extends Seer {
  folder: RuleFolder;
  /** Puts the files in force as they now are. */
  reload(this: void): void;
}

function changesBetween(before: readonly Rule[], after: readonly Rule[]): string {
  const old = new Map(before.map((rule) => [rule.name, rule]));
  const changes = after.flatMap((rule) => {
    const was = old.get(rule.name);
    old.delete(rule.name);
    if (!was) return `added ${rule.name} at ${rule.level}`;
    if (was.level !== rule.level) return `moved ${rule.name} from ${was.level} to ${rule.level}`;
    return fingerprint(was) === fingerprint(rule) ? [] : `changed ${rule.name}`;
  });
  changes.push(...[...old.keys()].map((rule) => `removed ${rule}`));
  return (
    changes.slice(0, 5).join(", ") + (changes.length > 5 ? ` and ${changes.length - 5} more` : "") || "no rule changed"
  );
}

export function editingRoutes(parts: Parts): Route[] {
  const { core, folder, reload } = parts;
  const files = new RuleFiles(folder);
  const inForce = (file: string): Rule[] =>
    folder.rules.flatMap((each) => (each.file === files.pathOf(file) ? each.rule : []));

  /** The event keeps the text that was replaced, so that nothing is lost for good. */
  function change(actor: string, verb: string, file: string, write: () => void): void {
    const [before, replaced] = [inForce(file), files.read(file).text.slice(0, 64 * 1024)];
    write();
    reload();
    const message = `${actor} ${verb} the rule file ${file}: ${changesBetween(before, inForce(file))}`;
    core.events.record({ kind: "rules", actor, message, detail: { file, replaced } });
  }

  async function save(draft: Draft, actor: string, signal: AbortSignal): Promise<SavingJson> {
    files.expect(draft.name, draft.version);
    // A file saved by hand a moment ago may have taken one of the names.
    reload();
    const rules = folder.compile(files.pathOf(draft.name), plainText(draft.text));
    const before = new Map(inForce(draft.name).map((rule) => [rule.name, rule]));
    const acting: OutlookJson[] = [];
    for (const rule of draft.act ? [] : rules) {
      if (actsAnew(rule, before.get(rule.name)))
        acting.push(await outlookOf(parts, rule, before.get(rule.name), signal));
    }
    const saved = acting.length === 0;
    if (saved) change(actor, "saved", draft.name, () => files.write(draft.name, draft.text, draft.version));
    return { saved, acting, file: files.read(draft.name) };
  }

  return [
    route({
      method: "GET",
      path: "/rules/files",
      scope: "read",
      summary: "List the rule files",
      answer: ruleFilesSchema,
      handle: () => ({
        folder: folder.path,
        files: [...folder.sources().keys()].sort().map((file) => {
          const named = relative(folder.path, file);
          return { name: named, origin: files.origin(named), faults: folder.faults.get(file) ?? [] };
        }),
      }),
    }),
    route({
      method: "GET",
      path: "/rules/file",
      scope: "read",
      summary: "Read a rule file, with its version",
      query: z.object({ name }),
      answer: ruleFileSchema,
      handle: ({ query }) => files.read(query.name),
    }),
    route({
      method: "PUT",
      path: "/rules/file",
      scope: "rules",
      summary: "Save a sound rule file and put it in force. A new file has the version null.",
      body: z.strictObject({ name, text, version: version.nullable(), act }),
      mostBodyKiB: MOST_BODY_KIB,
      answer: savingSchema,
      handle: ({ body, actor, request }) => save(body, actor, request.signal),
    }),
    route({
      method: "DELETE",
      path: "/rules/file",
      scope: "rules",
      summary: "Delete a rule file. Deleting the changed copy of a shipped file brings the shipped one back.",
      query: z.object({ name, version }),
      answer: ruleFileSchema,
      handle({ query, actor }) {
        change(actor, "deleted", query.name, () => files.remove(query.name, query.version));
        return files.read(query.name);
      },
    }),
    route({
      method: "POST",
      path: "/rules/level",
      scope: "rules",
      summary: "Set a rule's level in its file",
      body: z.strictObject({ rule: z.string(), level: z.enum(LEVELS), version: version.optional(), act }),
      answer: savingSchema,
      handle({ body, actor, request }) {
        reload();
        const rule = ruleNamed(folder, body.rule);
        const path = folder.rules.find((each) => each.rule === rule)!.file;
        const file = files.read(relative(folder.path, path));
        const index = folder.compile(path, file.text).findIndex((each) => each.name === rule.name);
        if (index < 0) throw new Refusal(`${file.name} no longer holds the rule ${rule.name}`);
        const edited = withLevel(file.text, index, body.level);
        return save(
          { name: file.name, text: edited, version: body.version ?? file.version, act: body.act },
          actor,
          request.signal,
        );
      },
    }),
    route({
      method: "POST",
      path: "/rules/check",
      scope: "read",
      summary: "Check a text as the rule file of that name, without saving it",
      body: z.strictObject({ name, text }),
      mostBodyKiB: MOST_BODY_KIB,
      answer: checkSchema,
      async handle({ body, request }) {
        // A long text takes a while in one piece. One a turn lets heartbeats in between, and the next keystroke cancel it.
        await nextTurn();
        if (request.signal.aborted) throw new Refusal("the check was cancelled");
        try {
          const rules = folder.compile(files.pathOf(body.name), plainText(body.text));
          return { faults: [], rules: rules.map((rule) => ({ name: rule.name, level: rule.level })) };
        } catch (error) {
          if (!(error instanceof FileRefusal)) throw error;
          return { faults: error.faults, rules: [] };
        }
      },
    }),
    route({
      method: "GET",
      path: "/rules/vocabulary",
      scope: "read",
      summary: "List the keys, facts, operators, actions and names that a rule can use",
      answer: vocabularySchema,
      handle: () => vocabularyOf(core.fleet),
    }),
  ];
}
