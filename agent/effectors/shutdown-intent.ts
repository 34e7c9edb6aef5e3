import { existsSync } from "node:fs";
import { systemdTool } from "../services/systemd-tool.ts";

type Intent = "reboot" | "poweroff" | "stop";

const ANSWER_MS = 800;

/** Reads `systemctl list-jobs`: a machine on its way down has a start job for the target where it will end. */
export function intentOfJobs(jobs: string): Intent {
  if (/\s(reboot|soft-reboot|kexec)\.target\s+start\s/.test(jobs)) return "reboot";
  return /\s(poweroff|halt)\.target\s+start\s/.test(jobs) ? "poweroff" : "stop";
}

/** Whether the machine is rebooting, is powering off, or only the agent is being stopped. Answers within a second. */
export async function shutdownIntent(): Promise<Intent> {
  if (!existsSync("/run/systemd/system")) return "stop";
  return intentOfJobs(
    await systemdTool("systemctl", ["list-jobs", "--no-legend", "--full"], ANSWER_MS).catch(() => ""),
  );
}
