import { eastAsianWidth } from "get-east-asian-width";

const NARROW = /^[ -~]*$/;
const INVISIBLE = /^[\p{Mark}\p{Default_Ignorable_Code_Point}]+$/u;
const EMOJI = /^\p{Emoji_Presentation}|^\p{Emoji}\uFE0F/u;

let segmenter: Intl.Segmenter | undefined;

/** What a reader sees as characters, each with the cells that it takes on a terminal. */
function* glyphsOf(text: string): Generator<[glyph: string, cells: number]> {
  // Made late, since it costs more than a whole table in ASCII.
  segmenter ??= new Intl.Segmenter();
  for (const { segment } of segmenter.segment(text)) {
    yield [segment, INVISIBLE.test(segment) ? 0 : EMOJI.test(segment) ? 2 : eastAsianWidth(segment.codePointAt(0)!)];
  }
}

export function widthOf(text: string): number {
  if (NARROW.test(text)) return text.length;
  let width = 0;
  for (const [, cells] of glyphsOf(text)) width += cells;
  return width;
}

/** As much of its start as fits. */
function startOf(text: string, width: number): string {
  if (NARROW.test(text.slice(0, width + 1))) return text.slice(0, width);
  let [start, used] = ["", 0];
  for (const [glyph, cells] of glyphsOf(text)) {
    if ((used += cells) > width) break;
    start += glyph;
  }
  return start;
}

export function shorten(text: string, width: number): string {
  return widthOf(text) <= width ? text : `${startOf(text, Math.max(0, width - 1))}…`;
}

/** Breaks after a space or comma, or else anywhere. A line holds at least one character. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (let rest = text; rest !== "";) {
    const start = startOf(rest, width) || String.fromCodePoint(rest.codePointAt(0)!);
    const isWhole = start === rest || rest[start.length] === " ";
    const end = isWhole ? start.length : Math.max(start.lastIndexOf(" "), start.lastIndexOf(",")) + 1 || start.length;
    lines.push(rest.slice(0, end).trimEnd());
    rest = rest.slice(end).trimStart();
  }
  return lines;
}
