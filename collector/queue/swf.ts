import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { messageOf, Refusal } from "../../shared/refusal.ts";

const MOST_BYTES = 500 * 2 ** 20;
/** The format has 18 fields. The ninth, the requested time, is the last that is read. */
const FIELDS = 9;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

export interface LoggedJob {
  submitMs: number;
  runMs: number;
  estimateMs: number;
  workers: number;
}

export interface JobLog {
  /** In the order of their submit times. */
  jobs: LoggedJob[];
  /** Lines without a submit time, a run time or processors, as for jobs that were cancelled before they began. */
  skipped: number;
}

function readText(file: string): string {
  try {
    const bytes = readFileSync(file);
    return new TextDecoder().decode(/\.gz$/i.test(file) ? gunzipSync(bytes, { maxOutputLength: MOST_BYTES }) : bytes);
  } catch (error) {
    throw new Refusal(`cannot read ${file}: ${messageOf(error)}`);
  }
}

/** Reads a log in the Standard Workload Format, in which -1 stands for unknown. */
export function readJobLog(file: string): JobLog {
  const log: JobLog = { jobs: [], skipped: 0 };
  for (const [index, line] of readText(file)
    .split(/\r\n?|\n/)
    .entries()) {
    const text = line.trim();
    if (text === "" || text.startsWith(";") || text.startsWith("#")) continue;
    const cells = text.split(/\s+/, FIELDS);
    const odd = cells.find((cell) => !NUMBER.test(cell) || Math.abs(Number(cell)) > 1e11);
    if (odd !== undefined || cells.length < FIELDS) {
      const cause =
        odd === undefined
          ? `it has only ${cells.length} fields`
          : `${JSON.stringify(odd.slice(0, 40))} is not a number of the log`;
      throw new Refusal(
        `${file}:${index + 1}: ${cause}; a job is 18 numbers between spaces, and a comment begins with ";"`,
      );
    }
    const [, submit = 0, , run = 0, allocated = 0, , , requested = 0, limit = 0] = cells.map(Number);
    const workers = Math.ceil(allocated > 0 ? allocated : requested);
    if (submit < 0 || run < 0 || workers <= 0) log.skipped++;
    else {
      const [submitMs, runMs] = [Math.round(submit * 1000), Math.round(run * 1000)];
      log.jobs.push({ submitMs, runMs, estimateMs: limit > 0 ? Math.round(limit * 1000) : runMs, workers });
    }
  }
  if (log.jobs.length + log.skipped === 0) throw new Refusal(`${file}: it holds no job; fetch or export it again`);
  log.jobs.sort((a, b) => a.submitMs - b.submitMs);
  return log;
}
