import { commandTree } from "../../cli/command-tree.ts";
import { shellWords } from "../../cli/completion/words.ts";

export const runnable = (command, path = []) =>
  command.commands.length > 0 && command.registeredArguments.length === 0
    ? command.commands.flatMap((inner) => runnable(inner, [...path, inner.name()]))
    : [{ command, path }, ...command.commands.flatMap((inner) => runnable(inner, [...path, inner.name()]))];

/** The arguments that a line gives to `wakeherd`, which may stand in a pipeline. */
export function argumentsIn(line) {
  const words = shellWords(line);
  const own = words.slice(words.indexOf("wakeherd") + 1);
  const end = own.findIndex((word) => /^(\|\|?|&&|;|<\S*|\d?>\S*)$/.test(word));
  return end < 0 ? own : own.slice(0, end);
}

/** The command that the arguments lead to, with every parser run and no action. */
export async function reachedBy(args) {
  const program = await commandTree((name) => name === args[0]);
  const silence = (command) => command.configureOutput({ writeOut() {}, writeErr() {} }).commands.forEach(silence);
  silence(program);
  let reached;
  for (const { command, path } of runnable(program)) command.action(() => void (reached = path));
  await program.parseAsync(args, { from: "user" });
  return reached;
}
