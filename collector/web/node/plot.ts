import uPlot from "uplot";
import { formatValue } from "../format.ts";
import type { ChartSpec } from "./chart-list.ts";
import { drawMarks, type Mark } from "./marks.ts";

const HEIGHT = 160;
const FONT = "11px system-ui, sans-serif";
/** Lines differ in their strokes as well as their colours. */
const DASHES = [[], [6, 3], [2, 2]];
const BINARY_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);

const hours = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const seconds = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const days = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

function timeLabels(_: uPlot, times: number[], _axis: number, _space: number, stepMs: number): string[] {
  const isMidnight = (time: number): boolean => new Date(time).setHours(0, 0, 0, 0) === time;
  return times.map((time) => (stepMs < 60_000 ? seconds : isMidnight(time) ? days : hours).format(time));
}

/** A reading with a gap on both sides makes no line, so it gets a dot. */
function lonePoints(plot: uPlot, series: number): number[] {
  const values = plot.data[series]!;
  const drawn = [...values.keys()].filter((index) => values[index] !== undefined);
  const isValue = (index: number | undefined): boolean => index !== undefined && values[index] !== null;
  return drawn.filter((index, at) => isValue(index) && !isValue(drawn[at - 1]) && !isValue(drawn[at + 1]));
}

export interface PlotHooks {
  /** All charts share one cursor. */
  onCursor(time: number | undefined): void;
  onZoom(from: number, to: number): void;
  marks(): readonly Mark[];
}

/** Draws into `element`, in its colours. Its columns are the lines, the first line's least and greatest, and the forecast. */
export function newPlot(element: HTMLElement, spec: ChartSpec, hooks: PlotHooks): uPlot {
  const colour =
    (name: string, alpha = "") =>
    (): string =>
      getComputedStyle(element).getPropertyValue(name) + alpha;
  const lines = Object.keys(spec.lines);
  const unseen = { width: 0, points: { show: false } };
  const isFull = spec.unit === "percent" && spec.leastTop === 100;
  const axis = { stroke: colour("--muted"), font: FONT, ticks: { show: false }, gap: 6 };
  const options: uPlot.Options = {
    width: element.clientWidth,
    height: HEIGHT,
    ms: 1,
    padding: [10, 18, 0, 0],
    legend: { show: false },
    cursor: {
      y: false,
      drag: { x: true, y: false, setScale: false, dist: 6 },
      sync: { key: "node", filters: { pub: (event) => event === "mousemove" } },
      bind: { dblclick: () => null },
      points: { size: (_, series) => (series <= lines.length ? 6 : 0) },
      // A line has no point at the times of the others.
      hover: { skip: [undefined] },
    },
    scales: {
      x: { auto: false },
      y: {
        range: (_, min, max) => [
          Math.min(0, (min ?? 0) * 1.08),
          isFull ? 102 : Math.max(spec.leastTop, (max ?? 0) * 1.08),
        ],
      },
    },
    axes: [
      {
        ...axis,
        size: 28,
        gap: 10,
        // Labels with seconds are wider. With their room, a narrow chart of five minutes would get a single label.
        space: (_, _axis, min, max, width) => Math.min(110, Math.max(max - min < 240_000 ? 66 : 44, width / 7)),
        grid: { show: false },
        values: timeLabels,
      },
      {
        ...axis,
        size: 74,
        space: 28,
        grid: { stroke: colour("--line"), width: 1 },
        values: (_, values) => values.map((value) => formatValue(value, spec.unit)),
        ...(spec.unit.startsWith("bytes") && { incrs: BINARY_STEPS }),
      },
    ],
    series: [
      {},
      ...lines.map((label, index) => ({
        label,
        width: 1.5,
        dash: DASHES[index]!.map((length) => length * devicePixelRatio),
        stroke: colour(`--series-${index}`),
        fill: index === 0 ? colour("--series-0", "22") : undefined,
        points: { show: false, size: 4, fill: colour(`--series-${index}`), filter: lonePoints },
      })),
      unseen,
      unseen,
      ...(spec.forecasts
        ? [
            {
              width: 1.5,
              stroke: colour("--series-2"),
              dash: DASHES[2]!.map((length) => length * devicePixelRatio),
              points: { show: false },
            },
          ]
        : []),
    ],
    bands: [{ series: [lines.length + 2, lines.length + 1], fill: colour("--series-0", "38") }],
    hooks: {
      setCursor: [(plot) => hooks.onCursor(plot.cursor.left! >= 0 ? plot.posToVal(plot.cursor.left!, "x") : undefined)],
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          if (width > 0 && element.matches(":hover, :focus"))
            hooks.onZoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
        },
      ],
      draw: [(plot) => drawMarks(plot, hooks.marks(), (name) => colour(name)())],
    },
  };
  const plot = new uPlot(options, undefined, element);
  const resizing = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
  resizing.observe(element);
  plot.hooks.destroy = [() => resizing.disconnect()];
  return plot;
}
