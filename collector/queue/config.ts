import * as z from "zod";
import { argv } from "../../shared/config/entries.ts";
import { duration, parsedBy } from "../../shared/config/fields.ts";
import { workerName } from "../../shared/jobs/config.ts";
import { suggest } from "../../shared/suggest.ts";
import { parseBytes } from "../deployments/config.ts";

const LONGEST_MS = 366 * 86_400_000;

export const span = duration.refine((ms) => ms <= LONGEST_MS, "must be at most 366d");

const fields = z.strictObject({
  pool: z.string().describe("On whose nodes its workers run"),
  cores: z.number().min(0.05).max(4096).default(1).describe("What one worker takes of a node"),
  memory: z
    .union([z.string(), z.number()])
    .transform(parsedBy(parseBytes))
    .optional()
    .describe('What one worker takes of its memory, such as "4G"'),
  startTime: span.prefault("30s").describe("How long making a worker takes at most"),
  stopTime: span.prefault("1s").describe("How long removing one takes at most"),
  keepWarm: span.prefault("10m").describe("How long an idle worker is kept"),
  reuse: z.boolean().default(true).describe("false gives every job a fresh worker"),
  deadline: span.prefault("30m").describe("For a job that names none, from when it is submitted"),
  estimate: span.prefault("1m").describe("The run time of a job that has neither an estimate nor past runs"),
  margin: span.prefault("1s").describe("Added to each job's run time"),
  start: argv.optional().describe("Makes a worker. The last line that it prints is the worker's address."),
  run: argv.optional().describe("Runs a job in a worker. The job's command follows as further arguments."),
  stop: argv.optional().describe("Removes a worker, and whatever a failed start left of one"),
});

export interface WorkerType extends z.output<typeof fields> {
  name: string;
}

export type WorkersConfig = ReadonlyMap<string, WorkerType>;

/** The `workers` key of the collector's config. */
export const workersConfig: z.ZodType<WorkersConfig> = z
  .record(workerName, fields)
  .transform((types) => new Map(Object.entries(types).map(([name, type]) => [name, { name, ...type }])))
  .prefault({})
  .describe("The environments that jobs and desktops run in, by name");

/** A refinement of the whole config. */
export function checkWorkerPools(
  { workers, pools }: { workers: WorkersConfig; pools: object },
  context: z.core.$RefinementCtx,
): void {
  // An entry with a fault of its own arrives unparsed.
  if (context.issues.length > 0) return;
  for (const { name, pool } of workers.values()) {
    if (Object.hasOwn(pools, pool)) continue;
    const message = `there is no pool "${pool}"${suggest(pool, Object.keys(pools))}`;
    context.addIssue({ code: "custom", path: ["workers", name, "pool"], message });
  }
}

export function typesIn(workers: WorkersConfig, pool: string): WorkerType[] {
  return [...workers.values()].filter((type) => type.pool === pool);
}
