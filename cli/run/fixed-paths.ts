// Finds the full paths that a program could write to and that no scratch copy stands in for.
import { accessSync, constants, readFileSync, statSync, type Stats } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { isWithin } from "../../shared/path-within.ts";
import { pathsToCopy } from "./paths.ts";
import { MOST_KIB } from "./redirect.ts";

const MOST_PROGRAM_BYTES = 256 * 2 ** 20;
const FULL_PATH = /\/[\w.+@-]{1,255}(?:\/[\w.+@-]{1,255}){1,32}/g;
/** In text, what precedes a slash can make it part of a relative path, a variable's or a URL. */
const IN_TEXT = new RegExp(`(?<![\\w./})~-])${FULL_PATH.source}`, "g");
/** These hold the system, or what nobody keeps. */
const NO_RESULTS = /^\/(dev|proc|sys|run|etc|usr|s?bin|lib\w*|tmp|var\/tmp)(\/|$)/;
/** What compilers and linkers name, and what a script sources. */
const CODE = /\/(s?bin|lib|lib64|include)$|\.(c|cc|cpp|cxx|cu|h|hh|hpp|f|f\d\d|for|rs|go|py|sh|so(\.\d+)*)$/i;
const PT_LOAD = 1;

export interface FixedPath {
  /** The word of the command that names the program or input. */
  file: string;
  path: string;
}

function statsOf(path: string, mode: number): Stats | undefined {
  try {
    accessSync(path, mode);
    return statSync(path);
  } catch {
    return undefined;
  }
}

function mayTakeOutput(path: string): boolean {
  const found = statsOf(path, constants.F_OK);
  if (CODE.test(path) || (found?.isFile() && found.mode & constants.S_IXUSR)) return false;
  return statsOf(found ? path : dirname(path), constants.W_OK) !== undefined;
}

/** Debugging sections follow what is loaded, and name the folder of every build. */
function loadedPart(elf: Buffer): Buffer {
  const isLittle64 = elf[4] === 2 && elf[5] === 1 && elf.length >= 64;
  if (!isLittle64) return elf;
  const [table, size, count] = [Number(elf.readBigUInt64LE(32)), elf.readUInt16LE(54), elf.readUInt16LE(56)];
  let end = 0;
  for (let at = table, left = count; left > 0 && at + 40 <= elf.length; at += size, left--) {
    if (elf.readUInt32LE(at) !== PT_LOAD) continue;
    end = Math.max(end, Number(elf.readBigUInt64LE(at + 8) + elf.readBigUInt64LE(at + 32)));
  }
  return elf.subarray(0, end);
}

/** `copied` are the paths whose mentions in text lead to the copy. */
function mentionsIn(file: string, isProgram: boolean, copied: readonly string[]): string[] {
  const stats = statsOf(file, constants.R_OK);
  const mayBeCompiled = stats && (isProgram || stats.mode & constants.S_IXUSR);
  if (!stats?.isFile() || stats.size > (mayBeCompiled ? MOST_PROGRAM_BYTES : MOST_KIB * 1024)) return [];
  const bytes = readFileSync(file);
  if (bytes.toString("latin1", 0, 4) === "\x7fELF") return loadedPart(bytes).toString("latin1").match(FULL_PATH) ?? [];
  if (bytes.includes(0)) return [];
  const isCopied = (path: string): boolean => copied.some((each) => isWithin(path, each));
  const paths = bytes.toString("latin1").match(IN_TEXT) ?? [];
  return isCopied(file) ? paths.filter((path) => !isCopied(path)) : paths;
}

/** The first such path in the program, or in a file that its arguments name. Whether it only reads there, nothing shows. */
export function fixedPathOf(command: readonly string[], folder: string): FixedPath | undefined {
  const { whole } = pathsToCopy(command, folder);
  const isKept = (path: string): boolean =>
    (!NO_RESULTS.test(path) && !path.startsWith("/.")) || isWithin(path, folder) || isWithin(path, homedir());
  for (const [at, word] of command.entries()) {
    const file = word.replace(/^[^=/]*=/, "");
    const mentions = new Set(mentionsIn(resolve(folder, file), at === 0, whole));
    const path = [...mentions].find((each) => isKept(each) && mayTakeOutput(each));
    if (path !== undefined) return { file, path };
  }
  return undefined;
}
