import { Command, CommanderError, InvalidArgumentError } from "commander";
import manifest from "../package.json" with { type: "json" };
import { parseDuration } from "../shared/duration.ts";
import { printable } from "../shared/printable.ts";
import { codeOf, messageOf, Refusal } from "../shared/refusal.ts";

const printableLines = (text: string): string => text.split("\n").map(printable).join("\n");

export function newProgram(): Command {
  return new Command("wakeherd")
    .configureOutput({ outputError: (text, write) => write(printableLines(text)) })
    .description(manifest.description)
    .version(manifest.version)
    .exitOverride();
}

/** Makes a parser's refusal of an argument count as wrong usage. */
export function argument<Value>(parse: (text: string) => Value): (text: string) => Value {
  return (text) => {
    try {
      return parse(text);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  };
}

/** For an option that is checked here and sent on as it was written. */
export const durationText = argument((text) => {
  parseDuration(text);
  return text;
});

export function countUpTo(most: number): (text: string) => number {
  return argument((text) => {
    if (!/^[1-9]\d*$/.test(text) || Number(text) > most) throw new Refusal(`write a whole number from 1 to ${most}`);
    return Number(text);
  });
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
