import { Command, CommanderError } from "commander";
import manifest from "../package.json" with { type: "json" };
import { printable } from "../shared/printable.ts";
import { codeOf, Refusal } from "../shared/refusal.ts";

const printableLines = (text: string): string => text.split("\n").map(printable).join("\n");

export function newProgram(): Command {
  return new Command("wakeherd")
    .configureOutput({ outputError: (text, write) => write(printableLines(text)) })
    .description(manifest.description)
    .version(manifest.version)
    .exitOverride();
}

/** Runs the command line and sets the exit status: 0 done, 1 failed or refused, 2 wrong usage. */
export async function runProgram(program: Command): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? 0 : 1));
  process.stderr.on("error", () => {});
  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
      return;
    }
    const expected = error instanceof Refusal || (error instanceof Error && "syscall" in error);
    if (!expected) throw error;
    process.stderr.write(`${printableLines(error.message)}\n`, () => process.exit(1));
  }
}
