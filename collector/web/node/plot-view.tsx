import type { Signal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type uPlot from "uplot";
import { collectorTime } from "../connection.ts";
import { theme } from "../theme.ts";
import type { ChartSpec } from "./chart-list.ts";
import type { Mark } from "./marks.ts";
import { newPlot } from "./plot.ts";
import { move, zoomTo } from "./range-bar.tsx";
import type { Range } from "./range.ts";

/** A chart that follows the present has this much room ahead, for the forecast and the latest marks. */
const AHEAD = 0.025;
const KEY_STEPS = 100;

interface Props {
  spec: ChartSpec;
  table: uPlot.AlignedData;
  range: Range;
  marks: readonly Mark[];
  /** The time that is pointed at. */
  cursor: Signal<number | undefined>;
}

export function PlotView({ spec, table, range, marks, cursor }: Props): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latestMarks = useRef(marks);
  latestMarks.current = marks;
  useLayoutEffect(() => {
    const hooks = {
      onCursor: (time?: number) => void (cursor.value = time),
      onZoom: zoomTo,
      marks: () => latestMarks.current,
    };
    const made = (plot.current = newPlot(element.current!, spec, hooks));
    return () => made.destroy();
  }, [spec.title]);
  useLayoutEffect(() => plot.current!.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false), [range]);
  useLayoutEffect(() => {
    // Drawing waits for a frame, so a tab in the background draws nothing.
    const frame = requestAnimationFrame(() => {
      const end = range.end ?? collectorTime();
      plot.current!.setData(table, false);
      plot.current!.setScale("x", { min: end - range.spanMs, max: range.end ?? end + AHEAD * range.spanMs });
    });
    return () => cancelAnimationFrame(frame);
  }, [table, range, marks, theme.value]);

  // Unlike the documented two arguments, the third also moves the other charts' cursors.
  const point = (left: number): void =>
    (plot.current!.setCursor as (place: object, fires: boolean, shares: boolean) => void)(
      { left, top: left < 0 ? left : 1 },
      true,
      true,
    );
  const onKeyDown = (event: KeyboardEvent): void => {
    const width = plot.current!.over.clientWidth;
    const left = plot.current!.cursor.left! < 0 ? width : plot.current!.cursor.left!;
    const stride = ((event.shiftKey ? 10 : 1) * width) / KEY_STEPS;
    const keys: Record<string, (() => void) | undefined> = {
      ArrowLeft: () => point(Math.max(1, left - stride)),
      ArrowRight: () => point(Math.min(width - 1, left + stride)),
      Escape: () => point(-10),
      "+": () => move(range, 0.5),
      "-": () => move(range, 2),
    };
    if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]!();
  };
  return (
    <div
      ref={element}
      class="plot"
      role="application"
      aria-label={`${spec.title} over time. The arrow keys move the cursor, and plus and minus zoom.`}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onBlur={() => point(-10)}
      onDblClick={() => move(range, 2)}
    />
  );
}
