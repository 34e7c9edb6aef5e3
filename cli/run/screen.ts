import type { Readable } from "node:stream";
import type { ProgressJson, TrialJson } from "../../collector/placement/json.ts";
import { formatDuration } from "../../shared/duration.ts";
import { formatPace } from "../../shared/placement/wording.ts";
import { isScreen } from "../terminal/colour.ts";
import { eraseProgress } from "../terminal/progress.ts";

/** Passes a program's output on unchanged. A screen gets whole lines, since the status line would erase half a one. */
export function passOn(from: Readable, to: NodeJS.WriteStream): void {
  if (!isScreen(to) || !isScreen(process.stderr)) return void from.pipe(to, { end: false });
  let held = Buffer.alloc(0);
  const show = (length: number): void => {
    if (length === 0) return;
    eraseProgress();
    to.write(held.subarray(0, length));
    held = held.subarray(length);
  };
  from.on("data", (bytes: Buffer) => {
    held = Buffer.concat([held, bytes]);
    show(held.length > 4096 ? held.length : Math.max(held.lastIndexOf("\n"), held.lastIndexOf("\r")) + 1);
  });
  from.on("end", () => held.length > 0 && show((held = Buffer.concat([held, Buffer.from("\n")])).length));
}

export function describeProgress({ iteration, total, leftMs, residual }: ProgressJson): string {
  const parts = [
    iteration === undefined ? "no progress line yet" : `iteration ${iteration}${total ? ` of ${total}` : ""}`,
    leftMs !== undefined && `${formatDuration(leftMs)} left`,
    residual !== undefined && `residual ${residual.toExponential(2)}`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function describeTrial({ iterationMs, predictedMs, fault }: TrialJson): string {
  const pace = iterationMs === undefined ? "it ran to its end" : `${formatPace(iterationMs)} an iteration`;
  const total = predictedMs === undefined ? "for a total, give --iterations" : `${formatDuration(predictedMs)} in all`;
  return fault ?? `${pace}, ${total}`;
}
