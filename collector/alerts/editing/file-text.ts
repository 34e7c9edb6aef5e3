const BOM = "\ufeff";
const LINE = /[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g;

/** A file's text as an editor takes it: no byte order mark, and a line feed after each line. */
export function plainText(text: string): string {
  return text.replace(/^\ufeff/, "").replaceAll(/\r\n?/g, "\n");
}

/** An edited text with the old file's byte order mark and line ends, so that a diff shows only what was edited. */
export function dressedAs(old: string, edited: string): string {
  const oldLines = old.replace(/^\ufeff/, "").match(LINE) ?? [];
  const usual = /\r\n?|\n/.exec(old)?.[0] ?? "\n";
  const spellings = new Map<string, string[]>();
  for (const line of oldLines.toReversed()) {
    if (!spellings.get(plainText(line))?.push(line)) spellings.set(plainText(line), [line]);
  }
  const lines = (plainText(edited).match(LINE) ?? []).map(
    (line) => spellings.get(line)?.pop() ?? line.replace("\n", usual),
  );
  return (old.startsWith(BOM) ? BOM : "") + lines.join("");
}
