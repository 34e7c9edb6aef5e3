import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { quote } from "./shell.ts";

/** Larger files hold data and not settings. */
export const MOST_KIB = 1024;
/** These mean the same to JavaScript and to GNU sed. */
const [BEFORE, AFTER] = [String.raw`(^|[^A-Za-z0-9_./}\n-])`, "($|[^A-Za-z0-9_.-])"];

/** Where a test run's mentions of a path have to lead. */
export interface Detour {
  /** A regular expression, without groups, for the ways of writing the path. */
  from: string;
  to: string;
}

const escaped = (text: string): string => text.replaceAll(/[$()*+.?[\\^{|/]/g, "\\$&").replaceAll("\n", "\\n");

function realPathOf(path: string): string | undefined {
  try {
    return realpathSync(path);
  } catch {
    return undefined;
  }
}

/** People also write a path from their home, and by the link through which their shell came to it. */
function spellingsOf(path: string): string[] {
  const { PWD = path } = process.env;
  const home = homedir();
  const plain = realPathOf(PWD) === path ? [path, PWD] : [path];
  const fromHome = plain.flatMap((each) => [home, realPathOf(home) ?? home].map((base) => relative(base, each)));
  const below = fromHome.filter((rest) => !rest.startsWith(".."));
  const homes = below.flatMap((rest) => (rest ? [`$HOME/${rest}`, `\${HOME}/${rest}`, `~/${rest}`] : ["$HOME"]));
  return [...new Set([...plain, ...homes])];
}

export function detour(path: string, to: string): Detour {
  return { from: spellingsOf(path).map(escaped).join("|"), to };
}

/** For paths that have their copies under `root`. */
export function detoursInto(root: string, paths: readonly string[]): Detour[] {
  return paths.map((path) => detour(path, join(root, path)));
}

/** For a word that holds paths among other text, as the script of `sh -c` does. */
export function redirectWord(word: string, detours: readonly Detour[]): string {
  const any = new RegExp(`(?<=${BEFORE})(?:${detours.map(({ from }) => `(${from})`).join("|")})(?=${AFTER})`, "g");
  return word.replaceAll(any, (_, __, ...groups: unknown[]) => detours[groups.findIndex(Boolean)]!.to);
}

/** A shell command that does the same to the scripts and input files under `root`. */
export function redirectFiles(root: string, detours: readonly Detour[]): string {
  // Marks first, since a copy's path may itself begin with the path that it replaces.
  const marks = detours.map(({ from }, at) => `:m${at}\ns/${BEFORE}(${from})${AFTER}/\\1\\n${at}\\n\\3/\ntm${at}`);
  const fills = detours.map(({ to }, at) => `s/\\n${at}\\n/${to.replaceAll(/[\\&/\n]/g, "\\$&")}/g`);
  const mention = detours.map(({ from }) => from.replaceAll("\\/", "/")).join("|");
  const small = `find ${quote(root)} -type f -size -${MOST_KIB + 1}k`;
  const found = `{ LC_ALL=C ${small} -exec grep -lIZE -e ${quote(mention)} {} + || true; }`;
  const edit = `LC_ALL=C xargs -0r sed -i -E ${quote([...marks, ...fills].join("\n"))}`;
  return `chmod -R u+w ${quote(root)} && ${found} | ${edit}`;
}
