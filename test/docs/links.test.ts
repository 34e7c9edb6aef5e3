import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { installPath } from "../../shared/install.ts";
import { pages, readPage } from "./manual.ts";

function brokenLinks({ file, links, anchors }) {
  return links.flatMap(({ place, target }) => {
    if (/^[a-z]+:/.test(target)) return [];
    const [path, anchor] = decodeURI(target).split("#");
    const other = path ? join(dirname(file), path) : undefined;
    if (other && !existsSync(installPath(other))) return `${place}: there is no ${other}`;
    const known = other ? pages.find((page) => page.file === other)?.anchors : anchors;
    return anchor === undefined || known?.has(anchor) ? [] : `${place}: ${other ?? file} has no heading #${anchor}`;
  });
}

test("every relative link leads to a file, and to a heading in it", () => {
  expect(pages.flatMap((page) => page.links).length).toBeGreaterThan(100);
  expect(pages.flatMap(brokenLinks)).toEqual([]);
});

test("a missing file or heading would be caught", () => {
  const text = "# The `x` key\n\n[a](#the-x-key) [b](#x)\n\n| A |\n| - |\n| [c](no.md) [d](rules.md#no) |\n";
  expect(brokenLinks(readPage("docs/x.md", text))).toEqual([
    "docs/x.md:3: docs/x.md has no heading #x",
    "docs/x.md:7: there is no docs/no.md",
    "docs/x.md:7: docs/rules.md has no heading #no",
  ]);
});
