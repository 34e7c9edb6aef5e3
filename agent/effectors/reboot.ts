import { existsSync, readdirSync } from "node:fs";
import type { ServicesConfig } from "../services/config.ts";
import { systemdTool } from "../services/systemd-tool.ts";
import { showUnits } from "../services/unit-state.ts";
import { outcome, type Outcome } from "./outcome.ts";

/** Time for the answer to be stored and sent before the machine goes. */
const DELAY_SECONDS = 2;
const INHIBITORS = "/run/systemd/inhibit";
const LOGIND = ["org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager"];

type Inhibitor = [what: string, who: string, why: string, mode: string];

async function inhibitor(): Promise<string | undefined> {
  // logind keeps a file for each, and a machine without logind has none to ask about.
  if (!existsSync(INHIBITORS) || readdirSync(INHIBITORS).length === 0) return undefined;
  const answer = await systemdTool("busctl", ["call", "--json=short", ...LOGIND, "ListInhibitors"]);
  const [inhibitors] = (JSON.parse(answer) as { data: [Inhibitor[]] }).data;
  const found = inhibitors.find(([what, , , mode]) => what.split(":").includes("shutdown") && mode !== "delay");
  return found && `${found[1].slice(0, 100)} inhibits shutdown: ${found[2].slice(0, 200)}.`;
}

async function stoppedUnit(services: ServicesConfig["services"]): Promise<string | undefined> {
  const units = await showUnits(Object.values(services).flatMap((service) => ("unit" in service ? service.unit : [])));
  const found = units.find(({ state, enabled, run }) => state === "stopped" && enabled && run);
  return found && `${found.id} was stopped on purpose, and a reboot would start it.`;
}

export async function reboot(services: ServicesConfig["services"], automatic: boolean): Promise<Outcome> {
  const reason = automatic ? ((await inhibitor()) ?? (await stoppedUnit(services))) : undefined;
  if (reason) return outcome("refused", reason);
  const timer = [`--on-active=${DELAY_SECONDS}s`, "--timer-property=AccuracySec=100ms"];
  // A power-off that somebody orders meanwhile cannot be replaced by this reboot: its jobs are irreversible.
  const command = ["systemctl", "reboot", ...(automatic ? [] : ["--ignore-inhibitors"])];
  await systemdTool("systemd-run", ["--no-ask-password", "--collect", ...timer, "--", ...command]);
  return outcome("done", `The machine reboots in ${DELAY_SECONDS}s.`);
}
