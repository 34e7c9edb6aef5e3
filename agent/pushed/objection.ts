import { isAbsolute } from "node:path";
import type { CheckConfig, Target } from "../../shared/checks/check.ts";
import { isWithin } from "../../shared/path-within.ts";
import type { ProbesConfig } from "../../shared/probes/config.ts";
import type { AgentConfig } from "../config.ts";

/** Every kind is named, so that a new one does not compile until someone has said what it reads. */
function filesReadBy(target: Target): string[] {
  switch (target.kind) {
    case "http":
    case "scrape":
    case "tls":
      return target.caFile === undefined ? [] : [target.caFile];
    case "certificate":
    case "textfile":
      return [target.path];
    case "module":
      return target.files;
    case "tcp":
    case "plugin":
      return [];
  }
}

const lacks = (what: string): string => `the node's config does not ${what}`;
const isAmong = (path: string, places: string[]): boolean =>
  isAbsolute(path) && places.some((place) => isWithin(path, place));

/** Why a node's own config keeps it from taking a pushed setting, if it does. */
export function objectionToSetting(setting: Partial<ProbesConfig>, { allowPushed }: AgentConfig): string | undefined {
  if (!allowPushed.settings) return 'the node\'s config sets "allowPushed.settings" to false';
  // Counts for one pattern after another would spell out a password on a command line.
  const readsArguments = Object.values(setting.processGroups ?? {}).some(({ commandLines }) => commandLines.length > 0);
  if (!readsArguments || isAmong("/proc", allowPushed.files)) return undefined;
  return lacks('list /proc under "allowPushed.files", which "commandLines" needs');
}

/** Why a node's own config keeps it from running a pushed check, if it does. */
export function objectionToCheck(name: string, { target, service }: CheckConfig, own: AgentConfig): string | undefined {
  const allowed = own.allowPushed;
  if (!allowed.checks) return 'the node\'s config sets "allowPushed.checks" to false';
  if (Object.hasOwn(own.checks, name)) return "the node's config has a check of that name, which stays";
  if (service !== undefined && !Object.hasOwn(own.services, service)) return lacks(`name the service "${service}"`);
  if (target.kind === "module" && !allowed.modules) return lacks('set "allowPushed.modules"');
  if (target.kind === "plugin" && !isAmong(target.argv[0]!, allowed.plugins)) {
    return lacks(`list ${target.argv[0]} or its folder under "allowPushed.plugins"`);
  }
  const file = filesReadBy(target).find((path) => !isAmong(path, allowed.files));
  return file === undefined ? undefined : lacks(`list ${file} or its folder under "allowPushed.files"`);
}
