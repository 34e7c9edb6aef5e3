import type { EffectorSight } from "../../shared/doctor/checkup.ts";
import type { AgentConfig } from "../config.ts";
import { askRootEffector, NO_ANSWER } from "../effectors/root-client.ts";

const PATIENCE_MS = 20_000;

function needsRoot({ services, allowReboot, templates }: AgentConfig): boolean {
  return allowReboot || templates.length > 0 || Object.values(services).some((service) => "unit" in service);
}

/** Call it under the agent's account. `socket` is what the agent has in WAKEHERD_EFFECTOR. */
export async function lookAtEffector(socket: string | undefined, config: AgentConfig): Promise<EffectorSight> {
  if (!socket) return { state: needsRoot(config) && process.getuid?.() !== 0 ? "absent" : "unneeded" };
  const { status, reason } = await askRootEffector(socket, { selfTest: true }, AbortSignal.timeout(PATIENCE_MS));
  if (status === "done") return { state: "works" };
  return { state: reason.startsWith(NO_ANSWER) ? "silent" : "refuses", reason };
}
