import { join } from "node:path";
import { keyedLines } from "../keyed-lines.ts";
import { ProcFile } from "../proc-file.ts";
import type { ProbeSetting, Reader } from "../readings.ts";

export function probe(setting: ProbeSetting): Reader {
  const file = new ProcFile(join(setting.procfs, "vmstat"), 100);
  return keyedLines(setting, file, ["oom_kill", "pgmajfault", "pswpin", "pswpout"]);
}
