import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { onCells } from "./cells.ts";
import type { Band } from "./layout.ts";
import { paintCell, type Picture } from "./paint.ts";

/** Paints its cells once, and after that only those that change. */
export function BandCanvas({ band, picture }: { band: Band; picture: Picture }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const width = Math.ceil(picture.layout.width * picture.layout.columns);
  useLayoutEffect(() => {
    const element = canvas.current!;
    const size = { width: Math.round(width * devicePixelRatio), height: Math.round(band.height * devicePixelRatio) };
    if (element.width !== size.width || element.height !== size.height) Object.assign(element, size);
    const pen = element.getContext("2d")!;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, band.height);
    pen.textBaseline = "middle";
    const end = band.start + band.count;
    for (let cell = band.start; cell < end; cell++) paintCell(pen, picture, band, cell);
    return onCells((changed) => {
      for (let cell = band.start; cell < end; cell++) if (changed.has(cell)) paintCell(pen, picture, band, cell);
    });
  }, [band, picture]);
  return (
    <canvas
      ref={canvas}
      aria-hidden="true"
      style={{ top: `${band.top}px`, width: `${width}px`, height: `${band.height}px` }}
    />
  );
}
