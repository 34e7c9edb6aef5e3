import { fileURLToPath } from "node:url";

/** A path in the installed package. This file and the bundles in dist/ both lie one folder below its root. */
export function installPath(relative: string): string {
  return fileURLToPath(new URL(`../${relative}`, import.meta.url));
}

/** Where the shipped units have the agent's config. It is all that root's helpers obey. */
export const UNIT_CONFIG = "/etc/wakeherd/agent.jsonc";
