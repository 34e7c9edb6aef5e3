import { readdirSync, readFileSync } from "node:fs";

/** A file's trimmed text. Sessions end, cards go and RAPL is often root's alone, so none is no fault. */
export function textOf(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8").trim();
  } catch {
    return undefined;
  }
}

export function namesIn(folder: string): string[] | undefined {
  try {
    return readdirSync(folder);
  } catch {
    return undefined;
  }
}
