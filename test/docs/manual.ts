import { readdirSync, readFileSync } from "node:fs";
import MarkdownIt from "markdown-it";
import { installPath } from "../../shared/install.ts";

const markdown = new MarkdownIt({ html: true });

/** The anchor that GitHub gives a heading. */
const slugOf = (title) =>
  title
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}_ -]/gu, "")
    .replaceAll(" ", "-");

/** A page's fenced blocks, code spans, links and anchors. Each has a `place`, such as docs/cli.md:13. */
export function readPage(file, text = readFileSync(installPath(file), "utf8")) {
  const page = { file, blocks: [], spans: [], links: [], anchors: new Set() };
  let place;
  const tokens = markdown.parse(text, {});
  for (const [at, { type, map, info, content, children }] of tokens.entries()) {
    if (map) place = `${file}:${map[0] + 1}`;
    if (type === "fence" || type === "code_block") page.blocks.push({ place, language: info.trim(), text: content });
    if (tokens[at - 1]?.type === "heading_open") {
      const slug = slugOf(children.map((child) => child.content).join(""));
      let anchor = slug;
      for (let repeat = 1; page.anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
      page.anchors.add(anchor);
    }
    for (const child of children ?? []) {
      const target = child.attrGet("href") ?? child.attrGet("src");
      if (target) page.links.push({ place, target });
      if (child.type === "code_inline") page.spans.push({ place, text: child.content });
    }
  }
  return page;
}

const docs = readdirSync(installPath("docs")).filter((name) => name.endsWith(".md"));

export const pages = ["README.md", ...docs.map((name) => `docs/${name}`)].map((file) => readPage(file));
export const blocks = pages.flatMap((page) => page.blocks);
