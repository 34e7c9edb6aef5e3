import { forecast } from "../../../shared/forecast.ts";
import type { Columns } from "./timeline.ts";

/** As in an election: a value every five seconds, and α fitted to the last sixty. */
const STEP_MS = 5000;
const FITTED = 60;

/** At each time, what the readings before it foretold. It is not drawn across a gap, and ends a step ahead. */
export function forecastLine([times, values]: Columns, stepMs: number): { line: Columns; alpha: number | undefined } {
  const step = Math.max(STEP_MS, stepMs);
  const runs: [time: number, value: number][][] = [[]];
  times.forEach((time, index) => {
    const [run, value] = [runs.at(-1)!, values[index]!];
    if (value === null) runs.push([]);
    // Steps are counted on the clock, so the line holds still while old readings leave the chart.
    else if (run.length === 0 || Math.floor(time / step) > Math.floor(run.at(-1)![0] / step)) run.push([time, value]);
  });
  const alpha = forecast(
    runs
      .flat()
      .slice(-FITTED)
      .map(([, value]) => value),
  )?.alpha;
  const line: Columns = [[], []];
  const add = (time: number, value: number | null): void => {
    line[0].push(time);
    line[1].push(value);
  };
  let level: number | undefined;
  for (const run of runs) {
    for (const [time, value] of run) {
      if (level !== undefined) add(time, level);
      level = level === undefined ? value : level + alpha! * (value - level);
    }
    if (level === undefined || run.length === 0) continue;
    const last = run.at(-1)![0];
    if (run === runs.at(-1)) add(last + step, level);
    else add(last + 1, null);
  }
  return { line, alpha };
}
