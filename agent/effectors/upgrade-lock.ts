import { closeSync, existsSync, fstatSync, openSync, readFileSync } from "node:fs";
import { liveProcess, readPidFile } from "../services/pid-file.ts";

export interface PackageLocks {
  /** Files that a package manager holds a write lock on while it changes the system. */
  locked: readonly string[];
  /** Files that it writes its pid to for that time. */
  pidFiles: readonly string[];
}

const SYSTEM_LOCKS: PackageLocks = {
  locked: [
    "/var/lib/dpkg/lock-frontend",
    "/var/lib/dpkg/lock",
    "/var/lib/rpm/.rpm.lock",
    "/usr/lib/sysimage/rpm/.rpm.lock",
    "/run/dnf/rpmtransaction.lock",
  ],
  pidFiles: ["/var/lib/dnf/rpmdb_lock.pid"],
};

/** Opens a file without needing the right to read it. Node has no name for this flag. */
const O_PATH = 0o10000000;

/** The file as /proc/locks names it. On btrfs and overlayfs, `stat` gives another device than the mount's. */
function lockName(path: string): string {
  const descriptor = openSync(path, O_PATH);
  try {
    const mount = /^mnt_id:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${descriptor}`, "utf8"))?.[1];
    const line = new RegExp(`^${mount} \\d+ (\\d+):(\\d+) `, "m").exec(readFileSync("/proc/self/mountinfo", "utf8"));
    const device = line?.slice(1).map((number) => `${Number(number).toString(16).padStart(2, "0")}:`);
    // In a chroot the mount may not be listed, and then the inode alone has to do.
    return `${device ? ` ${device.join("")}` : ":"}${fstatSync(descriptor, { bigint: true }).ino} `;
  } finally {
    closeSync(descriptor);
  }
}

/** The lock that shows a package upgrade under way, if any does. It takes no lock, which could fail an upgrade. */
export function heldPackageLock({ locked, pidFiles }: PackageLocks = SYSTEM_LOCKS): string | undefined {
  const present = locked.filter((path) => existsSync(path));
  const writeLocks = present.length > 0 ? (readFileSync("/proc/locks", "utf8").match(/ WRITE .*/g) ?? []) : [];
  const isLocked = (path: string): boolean => {
    const name = lockName(path);
    return writeLocks.some((line) => line.includes(name));
  };
  const namesLiveProcess = (path: string): boolean => {
    const pid = readPidFile(path)?.pid;
    return pid !== undefined && liveProcess(pid) !== undefined;
  };
  return present.find(isLocked) ?? pidFiles.find(namesLiveProcess);
}
