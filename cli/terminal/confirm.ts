import { readFileSync } from "node:fs";
import { Refusal } from "../../shared/refusal.ts";

const INTERPRETER = /^(\S*\/)?((ba|da|z|k|fi)?sh|python[\d.]*|perl|ruby|node)$/;

/** A shell gives each line that is typed a process group of its own, whereas a script's commands share the script's. */
function isRunByScript(): boolean {
  try {
    const group = readFileSync("/proc/self/stat", "utf8").split(") ").at(-1)!.split(" ")[2];
    const [program = "", ...words] = readFileSync(`/proc/${process.ppid}/cmdline`, "utf8").split("\0");
    const hasFile = words.some((word) => /^[^-]/.test(word)) && !words.includes("-c");
    return Number(group) !== process.pid && INTERPRETER.test(program) && hasFile;
  } catch {
    return false; // Without /proc, a terminal has to do as the sign of a person.
  }
}

/** Whether a person typed this command and is there to answer. */
export function mayAsk({ json, yes }: { json?: boolean; yes?: boolean }): boolean {
  return !json && !yes && process.stdin.isTTY && process.stdout.isTTY && !isRunByScript();
}

/** Returns only on a yes. */
export async function confirm(question: string): Promise<void> {
  const { createInterface } = await import("node:readline");
  process.stdout.write(`${question} [y/N] `);
  let answer = "";
  for await (answer of createInterface({ input: process.stdin })) break;
  process.stdin.pause();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Refusal("Nothing was done.");
}
