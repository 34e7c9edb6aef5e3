import { keyedLines } from "./keyed-lines.ts";
import type { ProbeSetting, Reader } from "./readings.ts";

/** The lines of /proc/stat that follow those of the cores. */
export function schedulerProbe(setting: ProbeSetting): Reader {
  return keyedLines(setting, setting.stat, ["ctxt", "btime", "processes", "procs_running", "procs_blocked"]);
}
