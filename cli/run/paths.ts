import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { isWithin } from "../../shared/path-within.ts";

const NOT_FILES = /^\/(dev|proc|sys)(\/|$)/;

/** Splits `--out=/data/x` or `-o/data/x` before its path, if it has one that can leave the folder. */
function pathIn(word: string, folder: string): { prefix: string; path: string } | undefined {
  const [, prefix = "", written = ""] = /^([^=/]*=|-\w(?=\/|\.\.))?(.*)$/s.exec(word)!;
  if (!isAbsolute(written) && !written.split("/").includes("..")) return undefined;
  const path = resolve(folder, written);
  const isPath = path !== "/" && !NOT_FILES.test(path) && (existsSync(path) || dirname(path) !== "/");
  return isPath ? { prefix, path: written.endsWith("/") ? `${path}/` : path } : undefined;
}

/** What a copy must hold: the folder and what the arguments name outside it, and the folders of what they will make. */
export function pathsToCopy(command: readonly string[], folder: string): { whole: string[]; empty: string[] } {
  const named = command.slice(1).flatMap((word) => pathIn(word, folder)?.path ?? []);
  const existing = [...new Set([folder, ...named.filter((path) => existsSync(path)).map((path) => resolve(path))])];
  return {
    whole: existing.filter((path) => !existing.some((other) => other !== path && isWithin(path, other))),
    empty: named.filter((path) => !existsSync(path) && existsSync(dirname(path))).map((path) => dirname(path)),
  };
}

/** The command for a copy that mirrors the filesystem under `root`. A program outside the folder stays where it is. */
export function commandIn(root: string, command: readonly string[], folder: string): string[] {
  return command.map((word, index) => {
    const { prefix, path } = pathIn(word, folder) ?? {};
    if (path === undefined) return word;
    return prefix + (index === 0 && !isWithin(path, folder) ? path : join(root, path));
  });
}
