import { join } from "node:path";
import { textOf } from "../../power/files.ts";
import type { ProbeSetting, Reader } from "../readings.ts";
import { attributeTable, numberedIn, type Attribute } from "./attributes.ts";

/** The energy of each part of the processors, where this account may read it. */
export function probe(setting: ProbeSetting): Reader {
  const powercap = join(setting.sysfs, "class/powercap");

  function survey(): Attribute[] {
    const seen = new Map<string, number>();
    return numberedIn(powercap, /^intel-rapl:/).flatMap((entry) => {
      const path = join(powercap, entry);
      const name = textOf(join(path, "name")) ?? "";
      const index = seen.get(name) ?? 0;
      seen.set(name, index + 1);
      if (!name || textOf(join(path, "energy_uj")) === undefined) return [];
      // A package has its number in its name, and its parts do not.
      const labels = { zone: /-\d+$/.test(name) ? name : `${name}-${index}`, path };
      return [
        { name: "microjoules", labels, path: join(path, "energy_uj") },
        { name: "wraps_at", labels, path: join(path, "max_energy_range_uj"), fixed: true },
      ];
    });
  }

  return attributeTable(setting, survey);
}
