import { FileRefusal } from "../../shared/config/json-file.ts";
import type { Core } from "../core.ts";
import type { RuleFolder } from "./rule-folder.ts";

const BROKEN_FILE_RULE = "wakeherd.broken-rules";

/** Keeps one alert open for each rule file that cannot be loaded. */
export function reportFaults({ alerts, events }: Core, folder: RuleFolder): void {
  const keys = new Set<string>();
  for (const [file, faults] of folder.faults) {
    const key = `${BROKEN_FILE_RULE}|${file}`;
    keys.add(key);
    const more = faults.length > 1 ? ` (and ${faults.length - 1} more; see \`wakeherd rules check\`)` : "";
    const standing =
      folder.has(file) || file === folder.path ? "the last good version stays in force" : "it is not loaded";
    const message = `${new FileRefusal(faults.slice(0, 1)).message}${more} [${standing}]`;
    if (alerts.get(key)?.message !== message) events.record({ kind: "rules", message, detail: { faults } }, "error");
    alerts.raise({ key, rule: BROKEN_FILE_RULE, level: "alarm", message });
  }
  alerts.endOthers([BROKEN_FILE_RULE], keys, "resolved");
}
