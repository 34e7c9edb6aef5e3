import { fileURLToPath } from "node:url";

/** A path in the installed package. This file and the bundles in dist/ both lie one folder below its root. */
export function installPath(relative: string): string {
  return fileURLToPath(new URL(`../${relative}`, import.meta.url));
}
