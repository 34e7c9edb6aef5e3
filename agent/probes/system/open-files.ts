import { join } from "node:path";
import { ProcFile } from "../proc-file.ts";
import { plainReading, type ProbeSetting, type Reader } from "../readings.ts";

export function probe(setting: ProbeSetting): Reader {
  const file = new ProcFile(join(setting.procfs, "sys/fs/file-nr"));
  const reading = plainReading(setting, ["allocated", "maximum"]);
  return {
    read() {
      file.read();
      const [allocated, , maximum] = [file.number(), file.number(), file.number()];
      if (Number.isNaN(maximum)) throw new Error(`${file.path} does not hold three numbers`);
      reading.values.set([allocated, maximum]);
      return reading;
    },
    close: () => file.close(),
  };
}
