import { expect, test } from "vitest";
import { commandTree } from "../../cli/command-tree.ts";
import { runnable } from "./parse-only.ts";

/** The arguments that a line's action is given. */
async function givenBy(line) {
  const words = line.split(" ");
  const program = await commandTree((name) => name === words[0]);
  let given;
  for (const { command } of runnable(program)) command.action((...all) => void (given = all.slice(0, -2)));
  await program.parseAsync(words, { from: "user" });
  return given;
}

test.each([
  ["node remove a b[1-2] --yes c", ["a,b[1-2],c"]],
  ["node remove a,b", ["a,b"]],
  ["alerts", [undefined]],
  ["restart a shop", ["a", "shop"]],
  ["node label a x=1 y=2", ["a", ["x=1", "y=2"]]],
])("%s gives its action %j", async (line, given) => {
  expect(await givenBy(line)).toEqual(given);
});
