import { join } from "node:path";
import type { ProbeSetting, Reader } from "../readings.ts";
import { attributeTable, numberedIn } from "./attributes.ts";

/** The errors that each memory controller has counted since its driver was loaded. */
export function probe(setting: ProbeSetting): Reader {
  const folder = join(setting.sysfs, "devices/system/edac/mc");
  return attributeTable(setting, () =>
    numberedIn(folder, /^mc\d+$/).flatMap((controller) =>
      ["ce_count", "ue_count"].map((name) => ({
        name,
        labels: { controller: controller.slice("mc".length) },
        path: join(folder, controller, name),
      })),
    ),
  );
}
