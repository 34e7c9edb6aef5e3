import { accessSync, constants, statfsSync } from "node:fs";
import { codeOf, messageOf } from "../refusal.ts";
import type { DiskSight } from "./checkup.ts";

/** Looks at a data folder as this process's account sees it, and writes nothing. */
export function lookAtDisk(folder: string, wantedBytes: number): DiskSight {
  try {
    accessSync(folder, constants.R_OK | constants.W_OK | constants.X_OK);
    const { bavail, bsize, files, ffree } = statfsSync(folder);
    // A filesystem with no fixed number of inodes, such as btrfs, reports none.
    return { wantedBytes, freeBytes: files > 0 && ffree === 0 ? 0 : bavail * bsize };
  } catch (error) {
    return { wantedBytes, unwritable: codeOf(error) ?? messageOf(error) };
  }
}
