import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { Argument, type Command } from "commander";
import type { OutlookJson, RuleFileJson, RuleFilesJson, SavingJson } from "../../collector/alerts/editing/json.ts";
import { LEVELS } from "../../shared/alert.ts";
import { MOST_JSON_BYTES } from "../../shared/config/json-file.ts";
import { readBounded } from "../../shared/read-bounded.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import { callCollector, withCollector, type ClientOptions } from "../client.ts";
import { counted, printJson, printLine, printRemark, printTable, printText } from "../output.ts";

interface Options extends ClientOptions {
  act?: boolean;
  replace?: string;
}

const NAME = "its path from the rules folder";

const read = (options: Options, name: string): Promise<RuleFileJson> =>
  callCollector(options, "/rules/file", { query: { name } });

async function existing(options: Options, name: string): Promise<RuleFileJson> {
  const file = await read(options, name);
  if (file.version === null) throw new Refusal(`there is no rule file ${name}; \`wakeherd rules files\` lists them`);
  return file;
}

function put(options: Options, name: string, text: string, version: string | null): Promise<SavingJson> {
  return callCollector(options, "/rules/file", { method: "PUT", body: { name, text, version, act: options.act } });
}

const textIn = (file: string | 0): string =>
  new TextDecoder("utf-8", { fatal: true }).decode(readBounded(file, MOST_JSON_BYTES, { remedy: "split it" }));

function printOutlook({ rule, plan, nodes, count, now }: OutlookJson): void {
  printLine(`${rule} would act by itself on ${counted(nodes, "node")}: ${plan}.`);
  printTable(
    now,
    { NODE: (row) => row.node, ALERT: (row) => row.message, ACTION: (row) => row.action, GATE: (row) => row.reason },
    "It is firing on no node now.",
  );
  if (count > now.length) printLine(`And ${count - now.length} more.`);
}

function report(saving: SavingJson, { json }: Options): void {
  if (json) printJson(saving);
  else if (saving.saved) printLine(`Saved ${saving.file.path}. Its rules are in force.`);
  else saving.acting.forEach(printOutlook);
  if (!saving.saved) throw new Refusal("nothing was saved; give --act to let it act");
}

async function files(options: Options): Promise<void> {
  const listed = await callCollector<RuleFilesJson>(options, "/rules/files");
  if (options.json) return printJson(listed);
  printTable(
    listed.files,
    { FILE: ({ name }) => name, ORIGIN: ({ origin }) => origin, FAULTS: ({ faults }) => faults.length },
    `There are no rule files in ${listed.folder}.`,
  );
}

async function show(name: string, options: Options): Promise<void> {
  const file = await existing(options, name);
  if (options.json) return printJson(file);
  printRemark(`Version ${file.version}`);
  // A carriage return would let a line hide its own beginning.
  printText(process.stdout.isTTY ? file.text.replaceAll(/\r(?!\n)/g, "\n") : file.text);
}

async function edit(name: string, options: Options): Promise<void> {
  const file = await read(options, name);
  if (file.readOnly) throw new Refusal(`${name} cannot be changed from here: ${file.readOnly}`);
  const copy = join(mkdtempSync(join(tmpdir(), "wakeherd-rule-")), basename(name));
  writeFileSync(copy, file.text);
  // As for git, the variable is a command that may have arguments.
  const editor = process.env.VISUAL || process.env.EDITOR || "vi";
  const { status } = spawnSync("sh", ["-c", `${editor} "$1"`, editor, copy], { stdio: [0, options.json ? 2 : 1, 2] });
  try {
    const text = textIn(copy);
    if (status !== 0) throw new Refusal(`${editor} failed, so nothing was saved; name an editor in EDITOR`);
    if (text !== file.text) report(await put(options, name, text, file.version), options);
    else if (options.json) printJson({ saved: false, acting: [], file });
    else printLine("Nothing was changed.");
  } catch (error) {
    const again = `wakeherd rules save ${name} ${copy}${file.version ? ` --replace ${file.version}` : ""}`;
    throw new Refusal(`${messageOf(error)}\nYour text is kept. To send it again: ${again}`);
  }
  rmSync(dirname(copy), { recursive: true });
}

async function save(name: string, path: string, options: Options): Promise<void> {
  let text: string;
  try {
    text = textIn(path === "-" ? 0 : path);
  } catch (error) {
    throw new Refusal(`cannot read ${path}: ${messageOf(error)}`);
  }
  const { version } = await read(options, name);
  if (version !== null && options.replace === undefined) {
    throw new Refusal(`${name} exists already; to replace it as it is now, give --replace ${version}`);
  }
  report(await put(options, name, text, options.replace ?? null), options);
}

async function remove(name: string, options: Options): Promise<void> {
  const { version, origin } = await existing(options, name);
  const left = await callCollector(options, "/rules/file", { method: "DELETE", query: { name, version: version! } });
  if (options.json) return printJson(left);
  printLine(origin === "changed" ? `${name} is as it was shipped again.` : `The rules of ${name} are removed.`);
}

async function setLevel(rule: string, level: string, options: Options): Promise<void> {
  report(await callCollector(options, "/rules/level", { body: { rule, level, act: options.act } }), options);
}

/** The subcommands that read and change a collector's rule files. */
export function defineEditing(command: Command): void {
  const reading = (name: string, description: string): Command =>
    withCollector(command.command(name).description(description));
  const saving = (name: string, description: string): Command =>
    reading(name, description).option("--act", "confirm that rules may begin to act, or act differently");

  reading("files", "list the collector's rule files").action(files);
  reading("show", "print a rule file, and its version on standard error").argument("<name>", NAME).action(show);
  saving("edit", "open a rule file in $EDITOR, and save it if it is sound").argument("<name>", NAME).action(edit);
  saving("save", "check a file and put it in force")
    .argument("<name>", NAME)
    .argument("<file>", "what it is to hold, or - for standard input")
    .option("--replace <version>", "replace the file, unless it has changed since this version")
    .action(save);
  reading("delete", "delete a rule file, or bring a shipped one back").argument("<name>", NAME).action(remove);
  saving("level", "set a rule's level in its file")
    .argument("<rule>", "the rule's name")
    .addArgument(new Argument("<level>").choices(LEVELS))
    .action(setLevel);
}
