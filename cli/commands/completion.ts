import { Argument, Option, type Command } from "commander";
import { printable } from "../../shared/printable.ts";
import { FILES, scripts } from "../completion/scripts.ts";
import { shellWords } from "../completion/words.ts";
import { withExamples } from "../examples.ts";
import { printJson } from "../output.ts";

type Shell = keyof typeof scripts;

/** Bash replaces only `word`, the part of the last word after any = or :, and shows no meanings. */
async function answer(shell: Shell, line: string, word = ""): Promise<string> {
  const { current, candidates } = await (await import("../completion/complete.ts")).complete(line);
  const kept = current.length - (shellWords(word)[0] ?? "").length;
  const lines = candidates.map(([candidate, meaning]) => {
    if (candidate === FILES) return FILES;
    return shell === "bash" ? candidate.slice(kept) : meaning ? `${candidate}\t${printable(meaning)}` : candidate;
  });
  return lines.map((each) => `${each}\n`).join("");
}

export function define(command: Command): void {
  withExamples(command, {
    "For every user of bash": "wakeherd completion bash > /etc/bash_completion.d/wakeherd",
    "For zsh, into a folder of its $fpath": "wakeherd completion zsh > /usr/local/share/zsh/site-functions/_wakeherd",
    "For fish": "wakeherd completion fish > ~/.config/fish/completions/wakeherd.fish",
  })
    .addArgument(new Argument("<shell>").choices(Object.keys(scripts)))
    .option("--json", "print JSON")
    .addOption(new Option("--line <text>").hideHelp())
    .addOption(new Option("--word <text>").hideHelp())
    .action(async (shell: Shell, { json, line, word }: { json?: boolean; line?: string; word?: string }) => {
      if (json) printJson({ shell, script: scripts[shell] });
      else process.stdout.write(line === undefined ? scripts[shell] : await answer(shell, line, word));
    });
}
