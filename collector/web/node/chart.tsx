import { useSignal, type Signal } from "@preact/signals";
import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { now } from "../connection.ts";
import { formatNumber, formatTime, formatValue } from "../format.ts";
import { Button } from "../parts/button.tsx";
import { Card } from "../parts/card.tsx";
import { go, hrefWith, listParam, param, replaceUrl, route } from "../route.ts";
import type { ChartSpec } from "./chart-list.ts";
import { forecastLine } from "./forecast-line.ts";
import type { Mark } from "./marks.ts";
import { isCrowded, type NodeData } from "./node-data.ts";
import { PlotView } from "./plot-view.tsx";
import type { Range } from "./range.ts";
import { aligned, valueAt, type Columns } from "./timeline.ts";

/** A mark is named when the cursor is within this share of the range. */
const NEAR = 0.015;
const MOST_CAPTIONS = 4;

type Cursor = Signal<number | undefined>;

interface Line {
  label: string;
  fact?: string;
  columns: Columns | undefined;
  /** What it reads while no time is pointed at. */
  resting: number | undefined;
}

function Legend({ lines, unit, cursor }: { lines: readonly Line[]; unit: string; cursor: Cursor }): JSX.Element {
  const time = cursor.value;
  return (
    <p class="legend">
      {lines.map(({ label, fact, columns, resting }, index) => (
        <span key={index} class={`series-${index}`} data-fact={fact}>
          {label} <strong>{formatValue(time === undefined ? resting : columns && valueAt(columns, time), unit)}</strong>
        </span>
      ))}
    </p>
  );
}

function Moment({ cursor, range }: { cursor: Cursor; range: Range }): JSX.Element | null {
  if (cursor.value === undefined) return range.end === undefined ? null : <small>mean</small>;
  return <time class="muted">{formatTime(cursor.value, now.peek())}</time>;
}

function Captions({
  cursor,
  marks,
  range,
}: {
  cursor: Cursor;
  marks: readonly Mark[];
  range: Range;
}): JSX.Element | null {
  const near = marks.filter(({ time }) => Math.abs(time - (cursor.value ?? NaN)) < NEAR * range.spanMs);
  if (near.length === 0) return null;
  return (
    <ul class="captions">
      {near.slice(0, MOST_CAPTIONS).map(({ time, text }, index) => (
        <li key={index}>
          <strong>{formatTime(time, now.peek())}</strong> {text}
        </li>
      ))}
      {near.length > MOST_CAPTIONS && <li>and {near.length - MOST_CAPTIONS} more</li>}
    </ul>
  );
}

/** The instance that the address names or else the busiest, which is chosen once so that the chart keeps its subject. */
function useInstance(spec: ChartSpec, data: NodeData, fact: string): string {
  const busiest = useRef<string | undefined>(undefined);
  if (isCrowded(fact)) return route.value.params.get(fact) ?? "";
  const timelines = data.timelines(fact);
  if (!data.isLoading(fact) && !timelines.has(busiest.current!)) {
    const weights = [...timelines].map(([name, { mean }]) => ({ name, weight: name === spec.lastChoice ? -1 : mean }));
    busiest.current = weights.sort((a, b) => b.weight - a.weight)[0]?.name;
  }
  return (timelines.has(param(fact)!) ? param(fact) : busiest.current) ?? "";
}

function Picker({
  title,
  fact,
  instance,
  instances,
}: {
  title: string;
  fact: string;
  instance: string;
  instances: string[];
}): JSX.Element {
  const options = useMemo(
    () =>
      [...new Set([instance, ...instances])].sort().map((name) => (
        <option key={name} value={name}>
          {name || "Choose one"}
        </option>
      )),
    [instance, instances.join("\n")],
  );
  return (
    <select
      aria-label={`${title} of`}
      value={instance}
      onChange={({ currentTarget }) => replaceUrl(hrefWith({ [fact]: currentTarget.value }))}
    >
      {options}
    </select>
  );
}

interface ChartProps {
  spec: ChartSpec;
  data: NodeData;
  range: Range;
  marks: readonly Mark[];
}

/** One chart. Of a fact with several instances it shows one. */
export function Chart({ spec, data, range, marks }: ChartProps): JSX.Element | null {
  const cursor = useSignal<number | undefined>(undefined);
  const first = Object.values(spec.lines)[0]!;
  const instance = useInstance(spec, data, first);
  const instances = [...(isCrowded(first) ? data.current(first) : data.timelines(first)).keys()];
  if (spec.optional && instances.length === 0) return null;

  const lines = Object.entries(spec.lines).map(([label, fact]): Line => {
    const timeline = data.timelines(fact).get(instance);
    const current = data.current(fact).get(instance) ?? undefined;
    const resting = range.end === undefined ? (current === undefined ? undefined : Number(current)) : timeline?.mean;
    return { label, fact, columns: timeline?.columns(), resting };
  });
  const banded = range.stepMs > 0 ? data.timelines(first).get(instance) : undefined;
  const drawn = [...lines.map(({ columns }) => columns), banded?.columns("min"), banded?.columns("max")];
  const points = lines[0]!.columns?.[0].length ?? 0;
  if (spec.forecasts) {
    const { line, alpha } = forecastLine(lines[0]!.columns ?? [[], []], range.stepMs);
    const resting =
      range.end === undefined && lines[0]!.resting !== undefined ? (line[1].at(-1) ?? undefined) : undefined;
    lines.push({
      label: `forecast${alpha === undefined ? "" : `, α ${formatNumber(Number(alpha.toFixed(2)))}:`}`,
      fact: "forecast",
      columns: line,
      resting,
    });
    drawn.push(line);
  }

  const remove = (): void =>
    go(
      hrefWith({
        charts: listParam("charts")
          ?.filter((name) => name !== first)
          .join(),
      }),
    );
  const aside = (
    <span class="buttons">
      <Moment cursor={cursor} range={range} />
      {(instance || instances.some(Boolean)) && <Picker title={spec.title} fact={first} {...{ instance, instances }} />}
      {spec.isExtra && (
        <Button kind="plain" label={`Remove the chart of ${first}`} onClick={remove}>
          ✕
        </Button>
      )}
    </span>
  );
  return (
    <Card title={spec.title} aside={aside}>
      <Legend lines={lines} unit={spec.unit} cursor={cursor} />
      <div class="plot-frame" data-points={points} data-marks={marks.length}>
        <PlotView {...{ spec, range, marks, cursor }} table={aligned(drawn)} />
        {points === 0 && <p class="empty">{data.isLoading(first) ? "Loading…" : "No readings in this time"}</p>}
        <Captions {...{ cursor, marks, range }} />
      </div>
    </Card>
  );
}
