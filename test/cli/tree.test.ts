import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { commands } from "../../cli/command-list.ts";
import { commandTree } from "../../cli/command-tree.ts";
import { complete } from "../../cli/completion/complete.ts";
import { argumentsIn, reachedBy, runnable } from "./parse-only.ts";

function helpOf(command) {
  let text = "";
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text;
}

const examplesOf = (command) =>
  (helpOf(command).split("\nExamples:\n")[1] ?? "").split("\n").filter((line) => /^ +[^# ]/.test(line));

const program = await commandTree(() => true);

test("every file of commands/ is listed, and the top help shows each once under a heading", () => {
  const names = Object.keys(commands).sort();
  expect(
    readdirSync("cli/commands")
      .map((file) => file.replace(".ts", ""))
      .sort(),
  ).toEqual(names);
  expect(program.commands.map((command) => command.name()).sort()).toEqual(names);
  expect(helpOf(program)).toMatch(/\nWatch the fleet:\n {2}top /);
  expect(helpOf(program)).not.toContain("Commands:");
});

describe.each(runnable(program).map(({ command, path }) => [path.join(" "), command, path]))(
  "wakeherd %s",
  (_, command, path) => {
    test("takes --json, and has a description and examples that parse", async () => {
      expect(command.options.map(({ long }) => long)).toContain("--json");
      expect(command.description()).not.toBe("");
      expect(examplesOf(command)).not.toEqual([]);
      for (const line of examplesOf(command)) expect([line, await reachedBy(argumentsIn(line))]).toEqual([line, path]);
    });
  },
);

test("an example with a misspelt option or a faulty value would be caught", async () => {
  for (const line of ["wakeherd nodes --sorted cpu", "wakeherd wake 'lab[3-1]'", "wakeherd node show"]) {
    await expect(reachedBy(argumentsIn(line))).rejects.toThrow(/^error: /);
  }
});

test.each([
  ["wakeherd shu", ["shutdown"]],
  ["wakeherd help shu", ["shutdown"]],
  ["wakeherd node proc", ["processes"]],
  ["wakeherd wake --no-", ["--no-wait"]],
  ["wakeherd nodes --json --state s", ["suspect", "silent", "stopping"]],
  ["wakeherd nodes --state=of", ["--state=off"]],
  ["wakeherd top --fact 'cpu,memory.usedP", ["cpu,memory.usedPercent"]],
  ["wakeherd query cpu.busyP", ["cpu.busyPercent"]],
  ["wakeherd simulate --config ", [":files"]],
  ["wakeherd wake --data /nowhere ", []],
  ["wakeherd nonsense ", []],
])("completes %j", async (line, words) => {
  const found = (await complete(line)).candidates.map(([word]) => word);
  expect(found).toEqual(words);
});
