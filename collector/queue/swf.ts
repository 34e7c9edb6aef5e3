import { gunzipSync } from "node:zlib";
import { readBounded } from "../../shared/read-bounded.ts";
import { codeOf, messageOf, Refusal } from "../../shared/refusal.ts";
import { checkLines, numberedLines } from "../../shared/text-size.ts";

const MOST_BYTES = 500 * 2 ** 20;
/** The format has 18 fields. The ninth, the requested time, is the last that is read. */
const FIELDS = 9;
const NUMBER = /^[-+]?(\d+(?:\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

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

function readBytes(file: string): Buffer {
  const remedy = "keep only the jobs of the time to simulate";
  try {
    const bytes = readBounded(file, MOST_BYTES, { remedy });
    return /\.gz$/i.test(file) ? gunzipSync(bytes, { maxOutputLength: MOST_BYTES }) : bytes;
  } catch (error) {
    const isLarge = codeOf(error) === "ERR_BUFFER_TOO_LARGE";
    const cause = isLarge
      ? `unpacked, it is over the limit of ${MOST_BYTES / 2 ** 20} MiB; ${remedy}`
      : messageOf(error);
    throw new Refusal(`cannot read ${file}: ${cause}`);
  }
}

/** Reads a log in the Standard Workload Format, in which -1 stands for unknown. */
export function readJobLog(file: string): JobLog {
  const log: JobLog = { jobs: [], skipped: 0 };
  const bytes = readBytes(file);
  checkLines(file, bytes);
  for (const { line, text: whole } of numberedLines(new TextDecoder().decode(bytes))) {
    const text = whole.trim();
    if (text === "" || text.startsWith(";") || text.startsWith("#")) continue;
    const cells = text.split(/\s+/, FIELDS);
    const odd = cells.find((cell) => !NUMBER.test(cell) || Math.abs(Number(cell)) > 1e11);
    if (odd !== undefined || cells.length < FIELDS) {
      const cause =
        odd === undefined
          ? `it has only ${cells.length} fields`
          : `${JSON.stringify(odd.slice(0, 40))} is not a number of the log`;
      throw new Refusal(`${file}:${line}: ${cause}; a job is 18 numbers between spaces, and a comment begins with ";"`);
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
