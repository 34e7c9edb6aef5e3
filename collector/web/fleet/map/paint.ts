import type { Mark } from "../../../api/live/protocol.ts";
import { toneOf } from "../../parts/badge.tsx";
import type { Cells } from "./cells.ts";
import { GAP, type Band, type Layout } from "./layout.ts";
import { SHADES, type Scale } from "./scale.ts";

/** Each mark has a sign, so that none is told by its colour alone. */
export const signs: Record<Exclude<Mark, "up">, string> = {
  down: "✕",
  silent: "✕",
  alarm: "!!",
  warn: "!",
  suspect: "?",
  unknown: "?",
  waking: "↑",
  stopping: "↓",
  off: "○",
};

export interface Palette {
  shades: string[];
  of: Record<"card" | "raised" | "text" | "muted" | "good" | "warn" | "bad" | "busy", string>;
}

export function readPalette(): Palette {
  const style = getComputedStyle(document.documentElement);
  const read = (name: string): string => style.getPropertyValue(`--${name}`);
  const names = ["card", "raised", "text", "muted", "good", "warn", "bad", "busy"];
  return {
    shades: Array.from({ length: SHADES }, (_, shade) => read(`heat-${shade}`)),
    of: Object.fromEntries(names.map((name) => [name, read(name)])) as Palette["of"],
  };
}

export interface Picture {
  cells: Cells;
  layout: Layout;
  scale: Scale;
  palette: Palette;
  selected: ReadonlySet<string>;
}

/** Shades from this one on take the card's colour for their text. */
const FIRST_STRONG_SHADE = 5;

/** Names differ at their ends, so a long one loses its middle. */
function fitted(text: string, letters: number): string {
  if (text.length <= letters) return text;
  const tail = Math.ceil(letters / 2);
  return `${text.slice(0, letters - tail - 1)}…${text.slice(-tail)}`;
}

/** Cells lower than this have no room for a value. */
const LEAST_FOR_TEXT = 22;

/** Differs whenever a new reading or mark changes what a cell shows. */
export function lookOf({ cells: { values, marks }, layout, scale }: Picture, cell: number): number | string {
  const value = values[cell]!;
  const isPlain = layout.height < LEAST_FOR_TEXT + GAP && marks[cell] === "up" && !Number.isNaN(value);
  return isPlain ? scale.shadeOf(value) : `${marks[cell]} ${value}`;
}

export function paintCell(pen: CanvasRenderingContext2D, picture: Picture, band: Band, cell: number): void {
  const { cells, layout, scale, palette, selected } = picture;
  const [name, value, mark] = [cells.names[cell]!, cells.values[cell]!, cells.marks[cell]!];
  const place = cell - band.start;
  const column = place % layout.columns;
  const x = Math.round(column * layout.width);
  const y = Math.floor(place / layout.columns) * layout.height;
  const [width, height] = [Math.round((column + 1) * layout.width) - x - GAP, layout.height - GAP];
  const isLarge = height > 40;
  const tone = toneOf(mark);
  const shade = scale.shadeOf(value);
  const isAlerting = mark === "warn" || mark === "alarm";
  const showsValue = mark === "up" || (isAlerting && isLarge);
  const isBlank = showsValue ? Number.isNaN(value) : tone === "quiet";
  const fill = isBlank ? palette.of.raised : showsValue || tone === "quiet" ? palette.shades[shade]! : palette.of[tone];
  const ink = isBlank ? palette.of.muted : showsValue && shade < FIRST_STRONG_SHADE ? palette.of.text : palette.of.card;
  const box = (colour: string, ...bounds: [number, number, number, number]): void => {
    pen.fillStyle = colour;
    if (!isLarge) return pen.fillRect(...bounds);
    pen.beginPath();
    pen.roundRect(...bounds, 6);
    pen.fill();
  };
  const write = (text: string, font: string, align: CanvasTextAlign, atX: number, atY: number, colour = ink): void => {
    pen.fillStyle = colour;
    pen.font = `${font} system-ui, sans-serif`;
    pen.textAlign = align;
    pen.fillText(text, atX, atY, width - (isLarge ? 16 : 2));
  };

  if (isLarge) {
    pen.fillStyle = palette.of.card;
    pen.fillRect(x, y, width, height);
  }
  box(fill, x, y, width, height);
  // A hollow cell is not taken for a low reading.
  if (isBlank) box(palette.of.card, x + 2, y + 2, width - 4, height - 4);
  if (isLarge) {
    const isHuge = height > 60;
    write(
      fitted(name, Math.floor((width - (isAlerting ? 36 : 16)) / 7.5)),
      "600 12px",
      "left",
      x + 9,
      y + (isHuge ? 18 : 14),
    );
    const text = showsValue ? scale.textOf(value) : `${signs[mark as keyof typeof signs]} ${mark}`;
    write(text, isHuge ? "600 20px" : "13px", "left", x + 9, y + height - (isHuge ? 22 : 13));
    if (isAlerting) {
      box(palette.of[mark === "warn" ? "warn" : "bad"], x + width - 23, y + 5, 18, 18);
      write(signs[mark], "700 12px", "center", x + width - 14, y + 15, palette.of.card);
    }
  } else if (mark !== "up" || isBlank) {
    write(
      mark === "up" ? "–" : signs[mark],
      `700 ${height > 20 ? 14 : 11}px`,
      "center",
      x + width / 2,
      y + height / 2 + 1,
    );
  } else if (height >= LEAST_FOR_TEXT) {
    const text = scale.textOf(value).replace("%", "");
    if (text.length <= 4) write(text, "11px", "center", x + width / 2, y + height / 2 + 1);
  }
  if (!selected.has(name)) return;
  const edge = isLarge ? 3 : 2;
  pen.lineWidth = edge;
  pen.strokeStyle = palette.of.text;
  pen.strokeRect(x + edge / 2, y + edge / 2, width - edge, height - edge);
  pen.lineWidth = 1;
  pen.strokeStyle = palette.of.card;
  pen.strokeRect(x + edge + 0.5, y + edge + 0.5, width - 2 * edge - 1, height - 2 * edge - 1);
}
