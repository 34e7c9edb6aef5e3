import { messageOf, Refusal } from "../../shared/refusal.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { hasPower, type Bmc } from "../power/ipmi.ts";
import { askStatus, logIn } from "../power/login.ts";
import type { Plant } from "../power/plant.ts";
import { SHIPPED_COMMANDS } from "../power/settings.ts";
import { publicLineOf } from "../power/ssh.ts";
import type { LoginSight, WakeSight } from "./sights.ts";

/** Logs in as a shutdown would, and goes no further than the questions that come before the order. */
export async function lookAtLogin(plant: Plant, node: FleetNode, signal: AbortSignal): Promise<LoginSight> {
  const { key: secret, commands } = plant.settings.login(node.name);
  if (!secret) return { state: "no-key" };
  const key = publicLineOf(secret);
  try {
    const session = await logIn(plant, node, signal);
    try {
      const { users } = await askStatus(plant, node, session);
      const isShipped = commands.poweroff === SHIPPED_COMMANDS.poweroff;
      // An operator's own command may be one for power-off alone, which must never be tried.
      if (!isShipped) return { state: "logs-in", key };
      if (users === undefined) return { state: "no-status", key };
      const { status, stderr } = await session.run("wakeherd-power allowed");
      return status === 0 ? { state: "works", key } : { state: "no-sudo", reason: stderr.trim().slice(0, 200), key };
    } finally {
      session.close();
    }
  } catch (error) {
    const isRejected = (error as { cause?: { level?: string } }).cause?.level === "client-authentication";
    const state = error instanceof Refusal ? "distrusted" : isRejected ? "rejected" : "unreachable";
    return { state, reason: messageOf(error), key };
  }
}

export function lookAtBmc(bmc: Bmc, signal: AbortSignal): Promise<{ fault?: string }> {
  return hasPower(bmc, signal).then(
    () => ({}),
    (error: unknown) => ({ fault: messageOf(error) }),
  );
}

export function lookAtCards({ wiring, guards, book }: Plant, node: FleetNode): WakeSight {
  return {
    cards: wiring.plugsWithMacs(node),
    reported: book.of(node.id).report?.cards ?? [],
    unwakeable: guards.unwakeable(node),
  };
}
