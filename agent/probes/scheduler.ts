import { lineKey } from "./proc-file.ts";
import { plainReading, type ProbeSetting, type Reader } from "./readings.ts";

const SERIES = ["ctxt", "btime", "processes", "procs_running", "procs_blocked"];

/** The lines of /proc/stat that follow those of the cores. */
export function schedulerProbe(setting: ProbeSetting): Reader {
  const { stat } = setting;
  const reading = plainReading(setting, SERIES);
  const keys = SERIES.map((name) => lineKey(`${name} `));
  return {
    read() {
      stat.read();
      keys.forEach((key, index) => (reading.values[index] = stat.seek(key) ? stat.number() : NaN));
      return reading;
    },
    close: () => stat.close(),
  };
}
