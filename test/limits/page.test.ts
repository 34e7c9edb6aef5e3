// Each figure in docs/limits.md is a link whose title names the constant that sets it.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { installPath } from "../../shared/install.ts";

const FIGURE = /\[([\d,]+) ?(\w*)\]\(\.\.\/(\S+) "(\w+)"\)/g;
const DAY = 86_400_000;
const SIZES = { KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };
const UNITS = { "": 1, million: 1e6, s: 1000, minutes: 60_000, days: DAY, years: 365.25 * DAY, ...SIZES };
const page = readFileSync(installPath("docs/limits.md"), "utf8");

/** Most are private to their files, so they are worked out from the source. */
function constantIn(file, name) {
  const source = readFileSync(file, "utf8");
  const [, expression] = new RegExp(`^(?:export )?const ${name} = (.*);$`, "m").exec(source) ?? [];
  if (expression === undefined) {
    const [, from] = new RegExp(`^import {[^}]*\\b${name}\\b[^}]*} from "(.*)";$`, "m").exec(source) ?? [];
    if (from === undefined) throw new Error(`${file} has no constant ${name}`);
    return constantIn(join(dirname(file), from), name);
  }
  const used = expression.match(/\b[A-Z][A-Z_]+\b|\b[a-z]\w*(?=\.)/g) ?? [];
  return runInNewContext(`(${expression})`, Object.fromEntries(used.map((each) => [each, constantIn(file, each)])));
}

test("each limit on the page is the code's", () => {
  const figures = [...page.matchAll(FIGURE)];
  expect(figures.length).toBeGreaterThan(100);
  for (const [, amount, unit, file, name] of figures) {
    const scale = name.endsWith("_KIB") ? SIZES.KiB : name.endsWith("_GIB") ? SIZES.GiB : 1;
    const inCode = (constantIn(installPath(file), name) * scale) / UNITS[unit];
    const stated = Number(amount.replaceAll(",", ""));
    expect.soft(stated, `${name} in ${file}`).toBe(unit === "years" ? Math.round(inCode) : inCode);
  }
});

test("no limit on the page lacks its constant", () => {
  const limits = page.split("\n").flatMap((line) => line.split("|")[2] ?? []);
  expect(limits.filter((cell) => /\d/.test(cell.replaceAll(FIGURE, "")))).toEqual([]);
});
