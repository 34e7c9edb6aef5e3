import { realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { JsonFile } from "../../shared/config/json-file.ts";
import { validate } from "../../shared/config/validate.ts";
import { Refusal } from "../../shared/refusal.ts";
import { replicasConfig, type ReplicasConfig } from "../deployments/config.ts";
import { servicesConfig, type ServicesConfig } from "../services/config.ts";

/** Whoever can write a folder above the file can put another file in its place. */
function expectRootOnly(path: string): void {
  const { uid, mode } = statSync(path);
  if (uid !== 0) throw new Refusal(`${path} must belong to root (chown root ${path})`);
  if (mode & 0o022) throw new Refusal(`${path} must be writable by root alone (chmod go-w ${path})`);
  if (path !== "/") expectRootOnly(dirname(path));
}

/** Both the file and any link to it. */
export function expectRootOnlyFile(path: string): void {
  expectRootOnly(realpathSync(path));
  expectRootOnly(dirname(path));
}

/** Reads the agent's config as an allow-list for root, which only root may have written. */
export function readRootConfig(path: string): ServicesConfig & ReplicasConfig {
  expectRootOnlyFile(path);
  const folder = dirname(path);
  return validate(
    JsonFile.read(realpathSync(path)),
    z.object({ ...servicesConfig(folder), ...replicasConfig(folder) }),
  );
}
