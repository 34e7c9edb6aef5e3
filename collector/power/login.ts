import { Refusal } from "../../shared/refusal.ts";
import { machineBoot } from "../../shared/wire/description.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { readKnownHosts, trustIn } from "./known-hosts.ts";
import type { Plant } from "./plant.ts";
import { SshSession } from "./ssh.ts";
import { parseStatus, type Use } from "./use.ts";

/** The known_hosts file is read anew each time, so that a key can be added or revoked without a restart. */
export function logIn(plant: Plant, node: FleetNode, signal: AbortSignal): Promise<SshSession> {
  signal.throwIfAborted();
  const { knownHosts, timeout } = plant.settings.power.ssh;
  const { user, port, key } = plant.settings.login(node.name);
  const address = plant.wiring.addressOf(node);
  if (!key || !address) throw new Error("the config has no SSH key for it");
  const trust = trustIn(knownHosts ? readKnownHosts(knownHosts) : "", [address, node.name], port);
  trust.keys.push(...(plant.book.of(node.id).report?.hostKeys ?? []));
  return SshSession.open({ address, port, user, key, trust, localAddress: plant.address, timeoutMs: timeout }, signal);
}

/** Clones share their host keys and addresses move, so a key alone does not prove which machine has answered. */
function checkIdentity({ core, book }: Plant, node: FleetNode, boot: string | undefined): void {
  if (!boot || boot === node.machineBoot) return;
  const other = [...core.fleet.all()].find((each) => each.machineBoot === boot);
  const name = other?.name ?? (boot === machineBoot() ? "the collector's own machine" : undefined);
  if (name) throw new Refusal(`its address leads to ${name}`);
  // The address and the host key are the agent's own word, and may be those of a machine that has no agent.
  if (!node.machineBoot) return;
  if (node.state === "up") throw new Refusal("its address leads to another machine than its agent's");
  if (book.underway(node.id)?.terms.automatic)
    throw new Refusal(
      "its agent has not reported from the machine at its address, so only a person may switch that off",
    );
}

/** Gives nothing for a host that has no status command. */
export async function askStatus(plant: Plant, node: FleetNode, session: SshSession): Promise<Use> {
  const { status, stdout } = await session.run(plant.settings.login(node.name).commands.status);
  const use = status === 0 ? parseStatus(stdout) : {};
  checkIdentity(plant, node, use.boot);
  return use;
}
