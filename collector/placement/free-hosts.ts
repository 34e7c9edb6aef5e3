import { isUrgent } from "../../shared/alert.ts";
import { selects } from "../../shared/selector.ts";
import type { Core } from "../core.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import type { CordonLine } from "../pools/cordon-line.ts";
import type { PowerSwitch } from "../power/switch.ts";
import type { Standing, WorkloadManager } from "../workloads/workload.ts";
import type { RunJson, Wish } from "./json.ts";
import type { Reservations } from "./reservations.ts";
import type { Runs } from "./runs.ts";

export interface FreeHosts {
  ready: FleetNode[];
  /** Their pool can bring them into service, and takes about this many ms. */
  asleep: Map<FleetNode, number>;
  /** Such as `2 cordoned (a, b), 1 down (c)`. */
  leftOut: string;
}

export interface HostSources {
  core: Core;
  runs: Runs;
  reservations: Reservations;
  cordons: Pick<CordonLine, "wishOf">;
  power: Pick<PowerSwitch, "status">;
  /** The other built-in managers. The pools tell of their work only for nodes that are in a pool. */
  others: readonly WorkloadManager[];
}

/** A job that is booked on a host has no worker there yet, but would be late if a run took its room. */
function isTaken(standing: Standing | undefined): boolean {
  return standing !== undefined && (standing.pin?.code === "job" || standing.work.some((work) => !work.expendable));
}

/** The hosts that a wish may have. What `own` has reserved counts as free. */
export async function freeHosts(sources: HostSources, wish: Wish, own?: RunJson): Promise<FreeHosts> {
  const { core, runs, reservations, cordons, power, others } = sources;
  const named = wish.nodes === undefined ? [...core.fleet.all()] : core.fleet.inRange(wish.nodes);
  const nodes = named.filter((node) => selects({ domain: wish.domain, labels: wish.labels }, node));
  const names = nodes.map(({ name }) => name);
  const surveys = await Promise.all(others.map((other) => other.survey(names, AbortSignal.timeout(30_000))));
  const [holders, pooled] = [runs.holders(), reservations.pooled()];
  const alarms = [...core.alerts.all()].filter((alert) => alert.firedAt !== undefined && isUrgent(alert));
  const unwell = new Set(alarms.map(({ node }) => node));

  const verdictOn = (node: FleetNode): string => {
    const { id, name, state, agentless, approved, addresses } = node;
    if (agentless || addresses.length === 0) return "without an agent";
    if (!approved) return "not approved";
    if ((holders.get(name) ?? own) !== own) return "reserved";
    const inPool = pooled.get(name);
    if (inPool?.othersWork === "some" || surveys.some((survey) => isTaken(survey.nodes.get(name)))) {
      return "busy with other work";
    }
    if (inPool?.othersWork === "unknown") return "whose workload manager does not answer";
    const isOnPurpose = state === "off" || state === "stopping" || state === "waking";
    if (state !== "up" && !isOnPurpose) return state;
    if (unwell.has(id)) return "with an alarm";
    if ((cordons.wishOf(id)?.state ?? "enabled") !== "enabled") return "cordoned";
    if (inPool?.state === "unusable") return state === "up" ? "out of service" : `${state} and not to be woken`;
    if (state === "up" && power.status(node).underway !== "shutdown") return "ready";
    if (inPool) return "asleep";
    return state === "up" ? "stopping" : state;
  };

  const groups = new Map<string, FleetNode[]>();
  for (const node of nodes) {
    const verdict = verdictOn(node);
    if (!groups.get(verdict)?.push(node)) groups.set(verdict, [node]);
  }
  const ready = groups.get("ready") ?? [];
  groups.delete("ready");
  const leftOut = [...groups].map(([verdict, group]) => {
    const some = group.slice(0, 3).map(({ name }) => name);
    return `${group.length} ${verdict} (${some.join(", ")}${group.length > 3 ? ", …" : ""})`;
  });
  const asleep = new Map(groups.get("asleep")?.map((node) => [node, pooled.get(node.name)!.bootMs]));
  return { ready, asleep, leftOut: leftOut.join(", ") };
}
