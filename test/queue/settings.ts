import { readFileSync } from "node:fs";
import { parse } from "jsonc-parser";
import { collectorConfigSchema } from "../../collector/config.ts";
import { simulate } from "../../collector/pools/simulation.ts";
import { SimulatedQueue } from "../../collector/queue/simulated.ts";
import type { LoggedJob } from "../../collector/queue/swf.ts";
import { installPath } from "../../shared/install.ts";

export const FROM = Date.UTC(2027, 2, 1);
export const EXAMPLE = parse(readFileSync(installPath("examples/queue/collector.jsonc"), "utf8"));

/** A steady stream whose run times are spread evenly over a range of seconds. */
export function stream(perSecond: number, seconds: number, [least, most]: [number, number]): LoggedJob[] {
  return Array.from({ length: perSecond * seconds }, (_, index) => {
    const runMs = Math.round(1000 * (least + (most - least) * ((index * 0.618_034) % 1)));
    return {
      submitMs: Math.floor(((index + ((index * 0.414_214) % 1)) * 1000) / perSecond),
      runMs,
      estimateMs: runMs,
      workers: 1,
    };
  });
}

/** The example's data centre and its type `vm`, until the last deadline has passed. */
export async function served(jobs: LoggedJob[], changes: object = {}): Promise<ReturnType<SimulatedQueue["results"]>> {
  const setup = collectorConfigSchema(".").parse({
    ...EXAMPLE,
    workers: { vm: { ...EXAMPLE.workers.vm, ...changes } },
  });
  const type = setup.workers.get("vm")!;
  const arrivals = jobs.map((job) => ({ ...job, type, user: "", deadlineMs: type.deadline }));
  const queue = new SimulatedQueue(setup, "batch", arrivals, FROM);
  const to = FROM + jobs.at(-1)!.submitMs + type.deadline + 60_000;
  await simulate(setup, FROM, to, [{ inPool: () => queue, results: () => ({}), summary: () => [] }]);
  return queue.results(to);
}
