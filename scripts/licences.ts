import { readdirSync, readFileSync, writeFileSync } from "node:fs";

interface Manifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
}

function noticeOf(folder: string): string {
  const { name, version, license, author } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8")) as Manifest;
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|copyright|notice)/i.test(file))
    .map((file) => readFileSync(`${folder}/${file}`, "utf8").replaceAll("\r", "").trim());
  if (texts.length === 0) {
    if (!license) throw new Error(`${name} names no licence, so it cannot be bundled`);
    const holder = typeof author === "object" ? author.name : author;
    texts.push(
      `By ${holder ?? "its authors"}. Its package has no licence file; see https://spdx.org/licenses/${license}`,
    );
  }
  return [`== ${name} ${version}${license ? ` (${license})` : ""}`, ...texts].join("\n\n");
}

/** Bundling drops the libraries' licence files, and nearly all of them must travel with each copy. */
export function writeLicences(bundledFiles: readonly string[], target: string): void {
  const folders = new Set(bundledFiles.flatMap((file) => /(?:node_modules\/(?:@[^/]+\/)?[^/]+\/)+/.exec(file) ?? []));
  const notices = [...folders].sort().map(noticeOf);
  const heading = "These libraries are bundled in this folder. The source of each is in the npm package of its name.";
  writeFileSync(target, `${[heading, ...notices].join("\n\n\n")}\n`);
}
