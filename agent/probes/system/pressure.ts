import { existsSync } from "node:fs";
import { join } from "node:path";
import { NOTHING } from "../probe.ts";
import { ProcFile } from "../proc-file.ts";
import { plainReading, type ProbeSetting, type Reader } from "../readings.ts";

const LINES = { some: /^some .* total=(\d{1,20})(?!\S)/m, full: /^full .* total=(\d{1,20})(?!\S)/m };

/** For a whole machine, the CPU's `full` line is always zero. Only some kernels count interrupts. */
const RESOURCES: Record<string, (keyof typeof LINES)[]> = {
  cpu: ["some"],
  memory: ["some", "full"],
  io: ["some", "full"],
  irq: ["full"],
};

/** The microseconds in which tasks were stalled. */
export function probe(setting: ProbeSetting): Reader {
  const sources = Object.entries(RESOURCES)
    .map(([resource, lines]) => ({ resource, lines, file: new ProcFile(join(setting.procfs, "pressure", resource)) }))
    .filter(({ resource, file }) => resource !== "irq" || existsSync(file.path));
  const names = sources.flatMap(({ resource, lines }) => lines.map((line) => `${resource}_${line}`));
  const reading = plainReading(setting, names);
  return {
    read() {
      let at = 0;
      for (const { file, lines } of sources) {
        // A kernel that was booted with psi=0 has the files, and refuses to read them.
        const text = file.tryRead() ? file.text("latin1") : "";
        for (const line of lines) reading.values[at++] = Number(LINES[line].exec(text)?.[1]);
      }
      return reading.values.some(Number.isFinite) ? reading : NOTHING;
    },
    close: () => sources.forEach(({ file }) => file.close()),
  };
}
