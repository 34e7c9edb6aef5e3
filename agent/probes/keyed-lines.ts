import { lineKey, type ProcFile } from "./proc-file.ts";
import { plainReading, type ProbeSetting, type Reader } from "./readings.ts";

/** Reads lines of the form `NAME NUMBER`, as series of those names. */
export function keyedLines(setting: ProbeSetting, file: ProcFile, names: readonly string[]): Reader {
  const reading = plainReading(setting, names);
  const keys = names.map((name) => lineKey(`${name} `));
  return {
    read() {
      file.read();
      keys.forEach((key, index) => (reading.values[index] = file.numberAfter(key)));
      return reading;
    },
    close: () => file.close(),
  };
}
