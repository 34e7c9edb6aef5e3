import { CPU_MODES } from "../../shared/facts/machine/cpu.ts";
import { lineKey, type ProcFile } from "./proc-file.ts";
import { plainReading, type ProbeSetting, type Reader } from "./readings.ts";

export const CPU_SERIES = [...CPU_MODES, "cores"];

const CPU = Buffer.from("cpu");

/** Counts the `cpuN` lines of /proc/stat as last read. Their numbers have holes where cores are offline. */
export function countCores(stat: ProcFile): number {
  let cores = 0;
  stat.at = 1;
  for (stat.nextLine(); stat.take(CPU); stat.nextLine()) cores++;
  return cores || NaN;
}

/** The ticks of all cores together. */
export function cpuProbe(setting: ProbeSetting): Reader {
  const { stat } = setting;
  const reading = plainReading(setting, CPU_SERIES);
  const { values } = reading;
  const total = lineKey("cpu ");
  return {
    read() {
      stat.read();
      if (!stat.seek(total)) throw new Error(`${stat.path} has no "cpu" line`);
      for (let mode = 0; mode < CPU_MODES.length; mode++) values[mode] = stat.number();
      if (Number.isNaN(values[3])) throw new Error(`the "cpu" line of ${stat.path} does not start with four numbers`);
      values[CPU_MODES.length] = countCores(stat);
      return reading;
    },
    close: () => stat.close(),
  };
}
