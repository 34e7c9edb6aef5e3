import { formatDuration } from "../duration.ts";
import type { DiskSight, EffectorSight } from "./checkup.ts";
import { findingsOf, type Finding } from "./finding.ts";

/** As in the shipped rule `clock-off`. */
const FAULTY_SKEW_MS = 60_000;
/** Well above what a busy machine or a `Date` header adds to the measurement. */
export const NOTABLE_SKEW_MS = 10_000;
const FULL_BYTES = 1_000_000;

export const SET_CLOCK = { remedy: "keep the time by NTP", command: "timedatectl set-ntp true" };

const megabytes = (bytes: number): string => `${Math.floor(bytes / 1e6).toLocaleString("en")} MB`;

export function skewText(skewMs: number): string {
  return `${formatDuration(Math.round(Math.abs(skewMs) / 1000) * 1000)} ${skewMs > 0 ? "ahead" : "behind"}`;
}

/** `skewMs` is how far a node's clock is ahead of `whose`. */
export function judgeClock(skewMs: number, whose: string): Finding {
  const clock = findingsOf("clock");
  const size = Math.abs(skewMs);
  if (size <= NOTABLE_SKEW_MS) return clock.ok(`it is within ${formatDuration(NOTABLE_SKEW_MS)} of ${whose}`);
  const rest = { detail: skewText(skewMs), ...SET_CLOCK };
  return size > FAULTY_SKEW_MS
    ? clock.fault(`it is over a minute from ${whose}, which upsets logs and logins`, rest)
    : clock.warning(`it has drifted from ${whose}`, rest);
}

export function judgeEffector({ state, reason: detail }: EffectorSight): Finding {
  const effector = findingsOf("effector");
  switch (state) {
    case "works":
      return effector.ok("the root effector answers, and accepts the config");
    case "unneeded":
      return effector.unused("the agent has no root effector, and needs none for what its config allows");
    case "absent":
      return effector.warning("the agent has no root effector, so it cannot restart system units or reboot", {
        remedy: "run it under the shipped systemd units (docs/install.md)",
      });
    case "silent":
      return effector.fault("the root effector does not answer, so nothing can be restarted", {
        detail,
        remedy: "restart its socket, and if that is not enough read journalctl -t wakeherd-effector",
        command: "systemctl unmask wakeherd-effector.socket; systemctl restart wakeherd-effector.socket",
      });
    case "refuses":
      return effector.fault("the root effector refuses every order", {
        detail,
        remedy: "mend what it names; its config must be valid, and writable by root alone",
        command:
          "chown root /etc/wakeherd /etc/wakeherd/agent.jsonc; chmod go-w /etc/wakeherd /etc/wakeherd/agent.jsonc",
      });
  }
}

const DISK_USES = {
  agent: { loss: "an outage loses readings", need: "a full spool", setting: "spool.megabytes" },
  collector: { loss: "actions wait and no history is stored", need: "history", setting: "history.maxSize" },
};

export function judgeDisk({ freeBytes, wantedBytes, unwritable }: DiskSight, daemon: keyof typeof DISK_USES): Finding {
  const disk = findingsOf("disk");
  const { loss, need, setting } = DISK_USES[daemon];
  if (unwritable) {
    const remedy =
      unwritable === "EACCES"
        ? `give the folder to the ${daemon}'s account, with mode 700`
        : "see in dmesg whether its filesystem has failed or is read-only, and mount it again";
    return disk.fault(`the ${daemon} cannot write to its data folder, so ${loss}`, { detail: unwritable, remedy });
  }
  if (freeBytes === undefined) return disk.unchecked(`the room in the ${daemon}'s data folder is not known`);
  const detail = `${megabytes(freeBytes)} free`;
  if (freeBytes < FULL_BYTES) {
    const remedy = "free space or inodes on that filesystem (df -h, df -i)";
    return disk.fault(`the disk of the ${daemon}'s data folder is full, so ${loss}`, { detail, remedy });
  }
  if (freeBytes >= wantedBytes) return disk.ok(`the ${daemon}'s data folder has room for ${need}`, { detail });
  return disk.warning(`the ${daemon}'s data folder has too little room for ${need}`, {
    detail: `${detail}, ${megabytes(wantedBytes)} wanted`,
    remedy: `free space on that filesystem, or set "${setting}" to what it has`,
  });
}
