import { existsSync } from "node:fs";
import { unitOf, type Size } from "../../shared/deployments/notes.ts";
import { systemdTool } from "../services/systemd-tool.ts";
import type { Launcher } from "./launcher.ts";
import { runCommand } from "./programs.ts";

/** Where `systemctl set-property --runtime` keeps what it sets, until the next boot. */
const RUNTIME_SETTINGS = "/run/systemd/system.control";
const PROPERTIES = ["CPUWeight", "MemoryLow", "CPUQuota", "MemoryMax"] as const;

export interface ReplicaOrder {
  verb: "start" | "stop";
  template: string;
  instance: number;
  requests: Size;
  limits: Size;
}

/** A core weighs as much as a unit that sets nothing. What is 0 is left to the template. */
export function unitSettings({ requests, limits }: Pick<ReplicaOrder, "requests" | "limits">): string[] {
  const values = {
    CPUWeight: requests.cpu && Math.min(10_000, Math.max(1, Math.round(requests.cpu * 100))),
    MemoryLow: requests.memory,
    CPUQuota: limits.cpu && `${Math.max(1, Math.round(limits.cpu * 100))}%`,
    MemoryMax: limits.memory,
  };
  return PROPERTIES.filter((name) => values[name]).map((name) => `${name}=${values[name]}`);
}

/** A limit that an earlier replica of this name had would otherwise stay. */
async function dropOtherSettings(unit: string, settings: readonly string[], launcher: Launcher): Promise<void> {
  const stale = PROPERTIES.filter((name) => !settings.some((setting) => setting.startsWith(name)))
    .map((name) => `${RUNTIME_SETTINGS}/${unit}.d/50-${name}.conf`)
    .filter((path) => existsSync(path));
  if (stale.length === 0) return;
  await runCommand(
    "replica-settings",
    { argv: ["rm", "-f", "--", ...stale], folder: "/", timeoutMs: 10_000 },
    launcher,
  );
  await systemdTool("systemctl", ["daemon-reload"], 60_000);
}

/** Hands systemd the job and does not wait for it, so that a slow replica holds up no other. */
export async function controlReplica(order: ReplicaOrder, launcher: Launcher): Promise<void> {
  const unit = unitOf(order);
  const systemctl = (...words: string[]): Promise<string> => systemdTool("systemctl", ["--no-ask-password", ...words]);
  const settings = unitSettings(order);
  if (order.verb === "start") await dropOtherSettings(unit, settings, launcher);
  if (order.verb === "start" && settings.length > 0)
    await systemctl("set-property", "--runtime", "--", unit, ...settings);
  // The collector paces the starts itself. This fails for a unit that is not loaded, which has nothing to reset.
  await systemctl("reset-failed", "--", unit).catch(() => {});
  await systemctl(order.verb, "--no-block", "--", unit);
}
