import { cpus } from "node:os";
import { join } from "node:path";
import { countCores } from "./cpu.ts";
import { ProcFile } from "./proc-file.ts";
import { plainReading, type ProbeSetting, type Reader } from "./readings.ts";

/** The averages are in hundredths. */
export const LOAD_SERIES = ["one", "five", "fifteen", "cores"];

export function loadProbe(setting: ProbeSetting): Reader {
  const { stat } = setting;
  const file = new ProcFile(join(setting.procfs, "loadavg"));
  const reading = plainReading(setting, LOAD_SERIES);
  const { values } = reading;
  let statReads = 0;

  function cores(): number {
    try {
      // The CPU probe has usually just read it, and on a large machine it is the kernel's dearest file.
      if (stat.reads === statReads) stat.read();
      statReads = stat.reads;
      return countCores(stat);
    } catch {
      return NaN;
    }
  }

  return {
    read() {
      file.read();
      for (let index = 0; index < 3; index++) values[index] = file.hundredths();
      if (Number.isNaN(values[2])) throw new Error(`${file.path} does not start with three load averages`);
      // A --procfs tree need not list cores.
      values[3] = cores() || values[3] || cpus().length || NaN;
      return reading;
    },
    close() {
      file.close();
      stat.close();
    },
  };
}
