import { join } from "node:path";
import { NOTHING } from "../probe.ts";
import { ProcFile } from "../proc-file.ts";
import { plainReading, type ProbeSetting, type Reader } from "../readings.ts";

const RESOURCES = ["cpu", "memory", "io"];
/** Microseconds. For a whole machine, the kernel's `full` line of the CPU is always zero. */
const SERIES = ["cpu_some", "memory_some", "memory_full", "io_some", "io_full"];
const SOME = /^some .*total=(\d+)/m;
const FULL = /^full .*total=(\d+)/m;

export function probe(setting: ProbeSetting): Reader {
  const files = RESOURCES.map((resource) => new ProcFile(join(setting.procfs, "pressure", resource)));
  const reading = plainReading(setting, SERIES);
  return {
    read() {
      let at = 0;
      for (const file of files) {
        // A kernel that was booted with psi=0 has the files, and refuses to read them.
        const text = file.tryRead() ? file.text("latin1") : "";
        reading.values[at++] = Number(SOME.exec(text)?.[1]);
        if (file !== files[0]) reading.values[at++] = Number(FULL.exec(text)?.[1]);
      }
      return reading.values.some(Number.isFinite) ? reading : NOTHING;
    },
    close: () => files.forEach((file) => file.close()),
  };
}
