import { createInterface } from "node:readline";
import { MOST_SMALL_BYTES, readSmall, receiveBounded } from "../shared/read-bounded.ts";
import { messageOf, Refusal } from "../shared/refusal.ts";

/** Asks each question on the terminal, and shows nothing of the answers. */
export async function askUnseen(questions: readonly string[]): Promise<string[]> {
  // With no output, readline edits the line but has nowhere to echo it.
  const terminal = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  const lines = terminal[Symbol.asyncIterator]();
  const answers: string[] = [];
  try {
    for (const question of questions) {
      process.stderr.write(question);
      const line = await lines.next();
      process.stderr.write("\n");
      if (line.done) throw new Refusal("no password was given, so nothing is changed");
      answers.push(line.value);
    }
    return answers;
  } finally {
    terminal.close();
  }
}

/**
 * A new password, after the current one if `withCurrent`: from the lines of a file or of standard input, or else from
 * a prompt. It is never an argument, which every user of the machine could read in the process list.
 */
export async function readPasswords(
  file: string | undefined,
  withCurrent = false,
): Promise<{ password: string; current?: string }> {
  const wanted = withCurrent ? ["Current password: ", "New password: "] : ["New password: "];
  let given: string[];
  if (file === undefined && process.stdin.isTTY) {
    given = await askUnseen([...wanted, "The same again: "]);
    if (given.pop() !== given.at(-1)) throw new Refusal("the two passwords differ, so nothing is changed");
  } else {
    const place = file ?? "standard input";
    try {
      const bytes = file === undefined ? await receiveBounded(process.stdin, MOST_SMALL_BYTES) : readSmall(file);
      // Editors and `echo` add line ends.
      given = new TextDecoder("utf-8", { fatal: true })
        .decode(bytes)
        .split(/[\r\n]+/)
        .filter((line) => line.trim());
    } catch (error) {
      throw new Refusal(`cannot read ${place} as UTF-8 text: ${messageOf(error)}`);
    }
    const lines = withCurrent ? "two lines: the current password, and the new one" : "one line: the password";
    if (given.length !== wanted.length) throw new Refusal(`${place} must hold ${lines}`);
  }
  return { password: given.pop()!, current: given.pop() };
}
