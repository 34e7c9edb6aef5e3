import { realpath } from "node:fs/promises";
import { isWithin } from "../../../shared/path-within.ts";
import { readSmallFile } from "../small-file.ts";

const MOST_BYTES = 1024 * 1024;
/** A process's folder shows its environment and memory. /proc/net and /proc/mounts are links into one. */
const KERNEL_FILE = /^\/(sys\/|proc\/(?!\d+\/|k(core|msg)$)|proc\/\d+\/(net\/|mounts$))/;

/** Reads a file for a module, which can open none itself. Links are resolved first, so none leads elsewhere. */
export async function readForModule(path: string, files: readonly string[]): Promise<string> {
  const real = await realpath(path);
  const allowed = await Promise.all(files.map((each) => realpath(each).catch(() => each)));
  if (!KERNEL_FILE.test(real) && !allowed.some((each) => isWithin(real, each))) {
    throw new Error(`${path} is not among the check's "files"`);
  }
  const { bytes, stats } = await readSmallFile(real, MOST_BYTES);
  // The agent's keys are such files, wherever its data folder lies and whatever "files" says.
  if (stats.uid === process.getuid?.() && (stats.mode & 0o044) === 0)
    throw new Error(`${path} is private to the agent`);
  return bytes.toString();
}
