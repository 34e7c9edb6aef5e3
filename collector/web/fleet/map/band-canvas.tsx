import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { onCells } from "./cells.ts";
import type { Band } from "./layout.ts";
import { lookOf, paintCell, type Picture } from "./paint.ts";

/** Paints its cells once, and after that only those that would look different. */
export function BandCanvas({ band, picture }: { band: Band; picture: Picture }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const width = Math.ceil(picture.layout.width * picture.layout.columns);
  useLayoutEffect(() => {
    const element = canvas.current!;
    const size = { width: Math.round(width * devicePixelRatio), height: Math.round(band.height * devicePixelRatio) };
    if (element.width !== size.width || element.height !== size.height) Object.assign(element, size);
    // Without a GPU, an opaque canvas is copied to the screen and any other is blended, pixel by pixel and in each frame.
    const pen = element.getContext("2d", { alpha: false })!;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.fillStyle = picture.palette.of.card;
    pen.fillRect(0, 0, width + 1, band.height + 1);
    pen.textBaseline = "middle";
    const looks: unknown[] = [];
    const paint = (): void => {
      for (let place = 0; place < band.count; place++) {
        const look = lookOf(picture, band.start + place);
        if (look !== looks[place]) paintCell(pen, picture, band, band.start + place);
        looks[place] = look;
      }
    };
    paint();
    return onCells(paint);
  }, [band, picture]);
  return (
    <canvas
      ref={canvas}
      aria-hidden="true"
      style={{ top: `${band.top}px`, width: `${width}px`, height: `${band.height}px` }}
    />
  );
}
