import uPlot from "uplot";
import { formatValue } from "../format.ts";
import type { ChartSpec } from "./chart-list.ts";

const HEIGHT = 170;
const FONT = "11px system-ui, sans-serif";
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

/** Draws into `element`, in its colours. All charts share one cursor, which `onCursor` hears of as an index. */
export function newPlot(element: HTMLElement, spec: ChartSpec, onCursor: (index: number | undefined) => void): uPlot {
  const colour =
    (name: string, alpha = "") =>
    (): string =>
      getComputedStyle(element).getPropertyValue(name) + alpha;
  const axis = { stroke: colour("--muted"), font: FONT, ticks: { show: false }, gap: 4 };
  const options: uPlot.Options = {
    width: element.clientWidth,
    height: HEIGHT,
    ms: 1,
    padding: [10, 18, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, sync: { key: "node" }, bind: { dblclick: () => null } },
    scales: {
      x: { auto: false },
      y: { range: (_, _min, max) => [0, spec.unit === "percent" ? 102 : Math.max(spec.leastTop, (max ?? 0) * 1.08)] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: (_, _axis, _min, _max, width) => Math.min(110, Math.max(44, width / 7)),
        grid: { show: false },
        values: timeLabels,
      },
      {
        ...axis,
        size: 66,
        space: 28,
        grid: { stroke: colour("--line"), width: 1 },
        values: (_, values) => values.map((value) => formatValue(value, spec.unit)),
        ...(spec.unit.startsWith("bytes") && { incrs: BINARY_STEPS }),
      },
    ],
    series: [
      {},
      ...Object.keys(spec.lines).map((label, index) => ({
        label,
        width: 1.5,
        stroke: colour(`--series-${index}`),
        fill: index === 0 ? colour("--series-0", "22") : undefined,
        points: { show: false, size: 4, fill: colour(`--series-${index}`), filter: lonePoints },
      })),
    ],
    hooks: { setCursor: [({ cursor }) => onCursor(cursor.idx ?? undefined)] },
  };
  const plot = new uPlot(options, undefined, element);
  const resizing = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
  resizing.observe(element);
  plot.hooks.destroy = [() => resizing.disconnect()];
  return plot;
}
