import { CPU_MODES } from "../../shared/facts/machine/cpu.ts";
import { deviceTable } from "./device-table.ts";
import type { ProbeSetting, Reader } from "./readings.ts";

/** The ticks of each core. */
export function coresProbe(setting: ProbeSetting): Reader {
  return deviceTable(setting, setting.stat, {
    head: /^cpu(\d+) /,
    label: "core",
    columns: [...CPU_MODES, "guest", "guest_nice"],
    main: CPU_MODES,
    wanted: () => true,
  });
}
