import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type uPlot from "uplot";
import { collectorTime, now } from "../connection.ts";
import { formatTime, formatValue } from "../format.ts";
import { Card } from "../parts/card.tsx";
import type { ChartSpec } from "./chart-list.ts";
import type { NodeData, Range } from "./node-data.ts";
import { newPlot } from "./plot.ts";
import { aligned } from "./timeline.ts";

interface PlotProps {
  spec: ChartSpec;
  table: uPlot.AlignedData;
  spanMs: number;
  onCursor: (index: number | undefined) => void;
}

function Plot({ spec, table, spanMs, onCursor }: PlotProps): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  useLayoutEffect(() => {
    const made = (plot.current = newPlot(element.current!, spec, onCursor));
    return () => made.destroy();
  }, [spec]);
  useLayoutEffect(() => {
    // Drawing waits for a frame, so a tab in the background draws nothing.
    const frame = requestAnimationFrame(() => {
      const max = collectorTime();
      plot.current!.setData(table, false);
      plot.current!.setScale("x", { min: max - spanMs, max });
    });
    return () => cancelAnimationFrame(frame);
  });
  return <div ref={element} class="plot" role="img" aria-label={`${spec.title} over time`} />;
}

/** One chart. Of a fact with several instances it shows one, at first the busiest. */
export function Chart({ spec, data, range }: { spec: ChartSpec; data: NodeData; range: Range }): JSX.Element | null {
  const chosen = useSignal<string | undefined>(undefined);
  const cursor = useSignal<number | undefined>(undefined);
  const busiest = useRef<string | undefined>(undefined);
  const lines = Object.entries(spec.lines);
  const ofFirstLine = data.timelines(lines[0]![1]);
  if (spec.optional && ofFirstLine.size === 0) return null;

  // The choice is made once, so that the chart does not change its subject by itself.
  if (data.isLoading.value || !ofFirstLine.has(busiest.current!)) {
    const weights = [...ofFirstLine].map(([name, { mean }]) => ({
      name,
      weight: name === spec.lastChoice ? -1 : mean,
    }));
    busiest.current = weights.sort((a, b) => b.weight - a.weight)[0]?.name;
  }
  const instance = (ofFirstLine.has(chosen.value!) ? chosen.value : busiest.current) ?? "";
  const table = aligned(lines.map(([, fact]) => data.timelines(fact).get(instance)));
  const pointed = cursor.value === undefined ? undefined : table[0][cursor.value];
  const today = now.value;

  const picker = instance && (
    <select
      aria-label={`${spec.title} of`}
      value={instance}
      onChange={(event) => (chosen.value = event.currentTarget.value)}
    >
      {[...ofFirstLine.keys()].sort().map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
  return (
    <Card title={spec.title} aside={picker}>
      <p class="legend">
        {lines.map(([label, fact], index) => {
          const value = pointed ? table[index + 1]![cursor.value!] : data.current(fact).get(instance);
          return (
            <span key={label} class={`series-${index}`} data-fact={fact}>
              {label} <strong>{formatValue(value, spec.unit)}</strong>
            </span>
          );
        })}
        {pointed && <time>{formatTime(pointed, today)}</time>}
      </p>
      <div class="plot-frame" data-points={table[0].length}>
        <Plot spec={spec} table={table} spanMs={range.spanMs} onCursor={(index) => (cursor.value = index)} />
        {table[0].length === 0 && <p class="empty">{data.isLoading.value ? "Loading…" : "No readings in this time"}</p>}
      </div>
    </Card>
  );
}
