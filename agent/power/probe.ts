import { join } from "node:path";
import { POWER_SERIES } from "../../shared/facts/power.ts";
import { plainReading, type ProbeSetting, type Reader } from "../probes/readings.ts";
import { countInhibitors, countUsers } from "./presence.ts";
import { energyMeter } from "./rapl.ts";

export function powerProbe(setting: ProbeSetting): Reader {
  const { procfs, sysfs } = setting;
  // Whoever mounts a host's /proc as /host/proc has its /run beside it.
  const run = join(procfs, "../run");
  const millijoules = energyMeter(sysfs);
  const reading = plainReading(setting, POWER_SERIES);
  return {
    read() {
      reading.values.set([countUsers(run, procfs), countInhibitors(run), millijoules()]);
      return reading;
    },
  };
}
