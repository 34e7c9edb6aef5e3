import { once, setMaxListeners } from "node:events";
import { Unicast } from "../../shared/net/unicast.ts";
import type { NodeId } from "../../shared/node.ts";
import { knockAny } from "../../shared/power/look.ts";
import { AGENT_PORT } from "../../shared/wire/protocol.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { freshNumber } from "../fleet/latest.ts";
import type { Roster } from "../fleet/roster.ts";
import type { PoolsConfig } from "../pools/config.ts";
import type { Plant } from "../power/plant.ts";
import { Slots } from "../slots.ts";
import { Prober } from "../tree/prober.ts";
import type { Checkups } from "./checkups.ts";
import { lookAtBmc, lookAtCards, lookAtLogin } from "./look-at-power.ts";
import type { Late, NodeSight } from "./sights.ts";

/** Each kind of look has slots of its own, so a firewall that stalls one holds up neither the others nor real actions. */
const AT_ONCE = { checkup: 256, ports: 256, report: 64, login: 32, bmc: 8 };

export interface RoundParts {
  plant: Plant;
  roster: Roster;
  checkups: Checkups;
  pools: PoolsConfig;
  fingerprint: string;
}

export function skewMsOf(node: FleetNode): number | undefined {
  const seconds = node.state === "up" ? freshNumber(node, "clock.skewSeconds") : undefined;
  return seconds === undefined ? undefined : seconds * 1000;
}

function switchedBy({ plant: { settings }, pools }: RoundParts, node: FleetNode): NodeSight["switchedBy"] {
  if (node.protected || node.hostsCollector || !node.approved) return "nobody";
  if (Object.values(pools).some(({ nodes }) => nodes.has(node.name))) return "pool";
  return settings.login(node.name).key || settings.bmc(node.name) ? "request" : "nobody";
}

/** Looks at nodes until all are seen or `signal` aborts, and gives what it has by then. */
export async function makeRound(
  parts: RoundParts,
  nodes: readonly FleetNode[],
  signal: AbortSignal,
): Promise<NodeSight[]> {
  const { plant, roster, checkups, fingerprint } = parts;
  const { address, settings } = plant;
  const unicast = await Unicast.open(address, 0);
  const prober = new Prober(unicast, address, fingerprint, roster, () => {});
  const slots = new Map(Object.entries(AT_ONCE).map(([kind, count]) => [kind, new Slots(count)]));
  const looks: Promise<void>[] = [];
  setMaxListeners(0, signal);

  /** Queues a look. What it finds after the end may be the end's own doing, and is dropped. */
  function look<Found>(kind: keyof typeof AT_ONCE, take: () => Promise<Found>, keep: (found: Found | Late) => void) {
    keep("late");
    const job = async (): Promise<void> => {
      if (signal.aborted) return;
      const found = await take();
      if (!signal.aborted) keep(found);
    };
    looks.push(slots.get(kind)!.run(job));
  }

  const cellOf = (node: NodeId): string | undefined => roster.get(node)?.cell;
  const serving = [...plant.core.fleet.all()].filter(({ role, state }) => role === "aggregator" && state === "up");
  const aggregators = new Map(serving.map((node) => [cellOf(node.id), node]));

  function examineAgent(node: FleetNode, sight: NodeSight): void {
    const { id, domain, addresses } = node;
    const record = roster.get(id)!;
    const lookAtPorts = async (): Promise<NodeSight["ports"]> => {
      const [tcp, udp] = await Promise.all([
        knockAny(addresses, AGENT_PORT, address),
        prober.reach.probe(id, addresses, prober.pingFor(record, 0)),
      ]);
      return { tcp, udp };
    };
    look("ports", lookAtPorts, (found) => (sight.ports = found));
    sight.lacksAggregator = !aggregators.has(record.cell);
    const aggregator = node.role === "aggregator" ? [] : (aggregators.get(record.cell)?.addresses ?? []);
    const ask = (): Promise<NodeSight["checkup"]> => checkups.ask(id, { domain, aggregator });
    look("checkup", ask, (found) => (sight.checkup = found));
  }

  function examinePower(node: FleetNode, sight: NodeSight): void {
    const bmc = settings.bmc(node.name);
    const wake = (sight.wake = lookAtCards(plant, node));
    const askBmc = (): ReturnType<typeof lookAtBmc> => lookAtBmc(bmc!, signal);
    if (bmc) look("bmc", askBmc, (found) => (wake.bmc = found));
    if (!settings.login(node.name).key) sight.login = { state: "no-key" };
    if (node.state !== "up" && node.state !== "silent") return;
    // A setting or host key that was mended a moment ago must count, so the agent reports anew.
    const renewed = slots.get("report")!.run(async () => {
      if (!signal.aborted && !node.agentless) await plant.askForReport(node, 0);
      if (!signal.aborted) Object.assign(wake, lookAtCards(plant, node));
    });
    const logIn = (): ReturnType<typeof lookAtLogin> => renewed.then(() => lookAtLogin(plant, node, signal));
    look("login", logIn, (found) => (sight.login = found));
  }

  try {
    const sights = nodes.map((node) => {
      const { name, state, stateReason, agentless, approved } = node;
      const known = { name, state, stateReason, agentless, approved, skewMs: skewMsOf(node) };
      const sight: NodeSight = { ...known, switchedBy: switchedBy(parts, node) };
      if (state === "up" && !agentless) examineAgent(node, sight);
      if (sight.switchedBy !== "nobody") examinePower(node, sight);
      return sight;
    });
    if (!signal.aborted) await Promise.race([Promise.all(looks), once(signal, "abort")]);
    return sights;
  } finally {
    prober.reach.close();
    unicast.close();
  }
}
