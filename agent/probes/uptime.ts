import { join } from "node:path";
import { ProcFile } from "./proc-file.ts";
import { plainReading, type ProbeSetting, type Reader } from "./readings.ts";

export const UPTIME_SERIES = ["seconds"];

export function uptimeProbe(setting: ProbeSetting): Reader {
  const file = new ProcFile(join(setting.procfs, "uptime"));
  const reading = plainReading(setting, UPTIME_SERIES);
  return {
    read() {
      file.read();
      reading.values[0] = file.number();
      if (Number.isNaN(reading.values[0])) throw new Error(`${file.path} does not start with a number`);
      return reading;
    },
    close: () => file.close(),
  };
}
