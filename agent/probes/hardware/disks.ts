import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { textOf } from "../../power/files.ts";

export const DISK_NAME = /^(sd[a-z]{1,3}|nvme\d{1,4}n\d{1,4})$/;

/** Whether it has platters. A disk that does not say is taken to. */
export const spins = (sysfs: string, disk: string): boolean =>
  textOf(join(sysfs, "block", disk, "queue/rotational")) !== "0";

/** Opening a disk that the kernel has suspended wakes it, before smartctl can ask whether it sleeps. */
export const isSuspended = (sysfs: string, disk: string): boolean =>
  textOf(join(sysfs, "block", disk, "device/power/runtime_status")) === "suspended";

/**
 * The options with which smartctl leaves a sleeping disk alone, or none if there are no such. The type is always
 * given, because guessing it sends commands that can start the motor.
 */
export function gentleOptions(sysfs: string, disk: string): string[] | undefined {
  const folder = join(sysfs, "block", disk);
  if (!DISK_NAME.test(disk) || !existsSync(folder)) return undefined;
  if (disk.startsWith("nvme")) return ["--device=nvme"];
  // Many bridges answer wrongly about the power mode, and some hang.
  if (/\/usb\d+\//.test(realpathSync(folder))) return undefined;
  if (textOf(join(folder, "device/vendor")) === "ATA") return ["--device=sat", "--nocheck=standby,3"];
  // Before 7.2 smartctl ignores this option for SCSI. The second status has it refuse to run before 7.3.
  return spins(sysfs, disk) ? ["--device=scsi", "--nocheck=standby,3,3"] : ["--device=scsi"];
}
