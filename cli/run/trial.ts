import type { TrialJson } from "../../collector/placement/json.ts";
import { formatDuration } from "../../shared/duration.ts";
import type { LoopWatch } from "./loop-watch.ts";
import { startMpirun, type Launch } from "./mpirun.ts";

const LEAST_LINES = 3;
const LAST_LINES = 15;

export interface TrialTimes {
  /** How much of the main loop to time. */
  testFor: number;
  /** For a whole test run. */
  testLimit: number;
}

/** Runs the program until enough of its main loop has been timed. `output` is its last lines. */
export async function tryOut(
  launch: Omit<Launch, "heard" | "isTest">,
  watch: LoopWatch,
  { testFor, testLimit }: TrialTimes,
): Promise<{ trial: TrialJson; output: string[] }> {
  const enough = new AbortController();
  const output: string[] = [];
  const heard = (line: string, at: number): void => {
    if (enough.signal.aborted) return;
    if (output.push(line) > LAST_LINES) output.shift();
    watch.take(line, at);
  };
  const { ended } = startMpirun({
    ...launch,
    isTest: true,
    heard,
    stop: AbortSignal.any([launch.stop, enough.signal]),
  });
  const limit = setTimeout(() => enough.abort(), testLimit);
  const check = setInterval(() => {
    const timed = watch.loop?.timed;
    if (timed && timed.lines >= LEAST_LINES && timed.ms >= testFor) enough.abort();
  }, 50);
  const { ms, fault } = await ended.finally(() => [limit, check].forEach(clearTimeout));
  launch.stop.throwIfAborted();

  const iterationMs = watch.loop?.timed?.iterationMs;
  if (!enough.signal.aborted) return { trial: fault ? { fault } : { iterationMs, predictedMs: ms }, output };
  if (iterationMs === undefined) {
    const remedy = "give --progress, a longer --test-limit, or --candidates 1 for no test runs";
    return { trial: { fault: `too few progress lines came in ${formatDuration(testLimit)}; ${remedy}` }, output };
  }
  const { leftMs } = watch.progress;
  return {
    trial: { iterationMs, predictedMs: leftMs === undefined ? undefined : watch.loop!.last!.at + leftMs },
    output,
  };
}

/** The index of the fastest. Start-up varies by chance, so the pace of the loop decides wherever all have one. */
export function fastestOf(trials: readonly TrialJson[]): number | undefined {
  const good = trials.filter(({ fault }) => fault === undefined);
  const key = good.every(({ iterationMs }) => iterationMs !== undefined) ? "iterationMs" : "predictedMs";
  const [best] = good.toSorted((a, b) => (a[key] ?? Number.MAX_VALUE) - (b[key] ?? Number.MAX_VALUE));
  return best && trials.indexOf(best);
}
