import type { ChildProcess } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { NOTHING, type Reading } from "../probe.ts";
import { failureOf, InstanceReading, type ProbeSetting, type Reader } from "../readings.ts";
import { followGpus, GPU_FIELDS, stopFollowing, type GpuLine } from "./nvidia-smi.ts";

/** Its periods and the agent's are not in step, so one run without a line means nothing. */
const RUNS_UNTIL_STALE = 3;
/** Without a persistence daemon, the driver takes seconds to bring up each GPU. */
const START_MS = 9000;
const RUNS_UNTIL_HUNG = 12;
const MOST_RUNS_BETWEEN_STARTS = 360;

/** NVIDIA's GPUs. */
export function probe(setting: ProbeSetting): Reader {
  const series = Object.keys(GPU_FIELDS);
  const instances = new InstanceReading(setting, [...series, "lost"], ["unreadable"]);
  const gpus = new Map<string, GpuLine & { run: number }>();
  let child: ChildProcess | undefined;
  let trouble = "";
  let [runs, heardAt, startedAt, startAt, pause] = [0, -Infinity, 0, 0, 1];

  /** Resolves when every GPU has reported, or it is clear that they will not soon. */
  function start(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, START_MS).unref();
      const heard = new Set<string>();
      const onLine = (gpu: GpuLine): void => {
        const model = (gpu.isLost && gpus.get(gpu.index)?.model) || gpu.model;
        gpus.set(gpu.index, { ...gpu, model, run: (heardAt = runs) });
        if (runs > startedAt + 1) pause = 1;
        if (heard.add(gpu.index).size >= gpu.count) resolve();
      };
      [trouble, startedAt] = ["", runs];
      child = followGpus(setting.periodMs, onLine, (why) => {
        clearTimeout(timer);
        [child, trouble, startAt] = [undefined, why, runs + pause];
        pause = Math.min(2 * pause, MOST_RUNS_BETWEEN_STARTS);
        resolve();
      });
    });
  }

  function report(): Reading {
    const isSilent = runs - heardAt >= RUNS_UNTIL_STALE;
    // An image for many kinds of machine has the program on those without a GPU too.
    if (isSilent && gpus.size === 0 && !existsSync(join(setting.procfs, "driver/nvidia"))) return NOTHING;
    // One that has fallen off the bus is left out of the lines, while the others go on.
    const rows = [...gpus.values()]
      .map((gpu) => ({ ...gpu, isLost: gpu.isLost || heardAt - gpu.run >= RUNS_UNTIL_STALE }))
      .sort((a, b) => Number(a.index) - Number(b.index));
    const reading = instances.fill(
      rows.map(({ index, model, values, isLost }) => [
        { gpu: index, model },
        [...(isLost || isSilent ? series.map(() => NaN) : values), isSilent ? NaN : Number(isLost)],
      ]),
      [Number(isSilent)],
    );
    const lost = rows.filter(({ isLost }) => isLost).map(({ index }) => index);
    reading.failure = isSilent
      ? `nvidia-smi gives no figures${trouble && `: ${trouble}`}`
      : failureOf(lost, "no answer from GPU");
    return reading;
  }

  return {
    read() {
      runs++;
      // No other is started until this one has ended, so those that the driver holds on to cannot pile up.
      if (child && runs - Math.max(heardAt, startedAt) >= RUNS_UNTIL_HUNG) child.kill("SIGKILL");
      return !child && runs >= startAt ? start().then(report) : report();
    },
    close: () => child && stopFollowing(child),
  };
}
