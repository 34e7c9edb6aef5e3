import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const script = fileURLToPath(new URL("../../.ci/apt-install", import.meta.url));

/** Installs those of the packages that are missing, without starting or enabling their services. That needs root. */
export function installDebian(...packages: string[]): void {
  execFileSync(script, packages, { stdio: ["ignore", 2, 2] });
}
