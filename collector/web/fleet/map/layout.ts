export const GAP = 2;
export const HEADING = 38;
/** A band is one canvas. Only bands near the screen have one, and those on it scroll without being painted again. */
const BAND_HEIGHT = 110;

/** Cells that follow each other, of one group. */
export interface Band {
  top: number;
  height: number;
  start: number;
  count: number;
  /** The group whose heading is above it, if it is that group's first. */
  heads?: number;
}

export interface Layout {
  columns: number;
  /** Of a cell with its gap. */
  width: number;
  height: number;
  bands: Band[];
  total: number;
}

/** The fewer the nodes, the more each cell can say. */
function leastSize(count: number): [width: number, height: number] {
  if (count <= 60) return [150, 72];
  if (count <= 300) return [92, 46];
  return count <= 1500 ? [34, 28] : [17, 17];
}

export function layOut(count: number, groups: readonly { size: number }[], room: number): Layout {
  const [least, height] = leastSize(count);
  const columns = Math.max(1, Math.floor((room + GAP) / least));
  const perBand = columns * Math.max(1, Math.floor(BAND_HEIGHT / height));
  const bands: Band[] = [];
  let [top, start] = [0, 0];
  for (const [group, { size }] of (groups.length > 0 ? groups : [{ size: count }]).entries()) {
    if (groups.length > 0) top += HEADING;
    for (let done = 0; done < size; done += perBand) {
      const inBand = Math.min(perBand, size - done);
      const heads = groups.length > 0 && done === 0 ? group : undefined;
      bands.push({ top, height: Math.ceil(inBand / columns) * height, start, count: inBand, heads });
      top += bands.at(-1)!.height;
      start += inBand;
    }
  }
  return { columns, width: (room + GAP) / columns, height, bands, total: top };
}

export function cornerOf({ bands, columns, width, height }: Layout, cell: number): [x: number, y: number] {
  const band = bands.findLast(({ start }) => start <= cell)!;
  const place = cell - band.start;
  return [(place % columns) * width, band.top + Math.floor(place / columns) * height];
}

export function cellAt({ bands, columns, width, height }: Layout, x: number, y: number): number | undefined {
  const band = bands.findLast(({ top }) => top <= y);
  const column = Math.floor(x / width);
  if (!band || column < 0 || column >= columns) return undefined;
  const place = Math.floor((y - band.top) / height) * columns + column;
  return place < band.count ? band.start + place : undefined;
}

/** The cell on the next line up or down, across groups too. A shorter line gives its last. */
export function cellBeside({ bands, columns }: Layout, cell: number, direction: 1 | -1): number {
  const at = bands.findLastIndex(({ start }) => start <= cell);
  const column = (cell - bands[at]!.start) % columns;
  const lastLineOf = ({ count }: Band): number => Math.floor((count - 1) / columns);
  let band: Band | undefined = bands[at]!;
  let line = Math.floor((cell - band.start) / columns) + direction;
  if (line < 0 || line > lastLineOf(band)) {
    band = bands[at + direction];
    if (!band) return cell;
    line = direction > 0 ? 0 : lastLineOf(band);
  }
  return band.start + Math.min(band.count - 1, line * columns + column);
}
