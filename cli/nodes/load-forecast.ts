import { formatNumber } from "../../collector/web/format.ts";
import { forecast } from "../../shared/forecast.ts";
import { Refusal } from "../../shared/refusal.ts";
import { callCollector, type ClientOptions } from "../client.ts";
import { printFields, printJson } from "../output.ts";

/** As an election weighs a node. */
const QUERY = { fact: "load.perCore", since: "5m", step: "5s" };
const STEP_MS = 5000;
const BARS = "▁▂▃▄▅▆▇█";

/** From zero to the highest value, with a space for each step that has no reading. */
function sparkline(points: readonly [time: number, value: number][]): string {
  const highest = Math.max(...points.map(([, value]) => value)) || 1;
  const marks: string[] = [];
  for (const [time, value] of points) {
    marks[Math.round((time - points[0]![0]) / STEP_MS)] = BARS[Math.round((value / highest) * (BARS.length - 1))]!;
  }
  return Array.from(marks, (mark) => mark ?? " ").join("");
}

export async function showForecast(name: string, options: ClientOptions): Promise<void> {
  const query = { ...QUERY, nodes: name };
  const [series] = await callCollector<{ node: string; points: [number, number][] }[]>(options, "/query", { query });
  const result = series && forecast(series.points.map(([, value]) => value));
  if (!result) throw new Refusal(`${name} has no load readings from the last ${QUERY.since} to forecast from`);
  const { node, points } = series;
  if (options.json) return printJson({ node, fact: QUERY.fact, ...result, points });
  printFields([
    ["load per core", `${sparkline(points)} ${formatNumber(points.at(-1)![1])}`],
    ["forecast", formatNumber(result.forecast)],
    ["smoothing (alpha)", formatNumber(result.alpha)],
    ["mean squared error", result.mse.toPrecision(3)],
  ]);
}
