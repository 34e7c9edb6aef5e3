import type { Fleet } from "../fleet/fleet.ts";
import type { PoolNode, PoolsLink, Standing, Survey, WorkloadManager } from "../workloads/workload.ts";
import type { Runs } from "./runs.ts";

/**
 * Shows the pools the hosts that runs have reserved, so that they wake them, keep them on and send no work there. It
 * lists no other node: placement asks the gate itself about cordons, so a fleet without runs has nothing to hand over.
 */
export class Reservations implements WorkloadManager {
  readonly name = "MPI placement";
  readonly #fleet: Fleet;
  readonly #runs: Runs;
  readonly #pools: readonly string[];
  readonly #cordoned = new Set<string>();
  readonly #awaitingSurvey: (() => void)[] = [];
  #link: PoolsLink | undefined;

  constructor(fleet: Fleet, runs: Runs, pools: readonly string[]) {
    this.#fleet = fleet;
    this.#runs = runs.on("reserved", () => this.#link?.lookAgain());
    this.#pools = pools;
  }

  pooled(): Map<string, PoolNode> {
    const nodes = this.#pools.flatMap((pool) => this.#link?.nodes(pool) ?? []);
    return new Map(nodes.map((node) => [node.name, node]));
  }

  /** Settles when the pools know what is reserved now. Until then they may still begin to switch it off. */
  surveyed(): Promise<void> {
    this.#link?.lookAgain();
    return new Promise((resolve) => this.#awaitingSurvey.push(resolve));
  }

  connect(link: PoolsLink): void {
    this.#link = link;
  }

  async survey(): Promise<Survey> {
    const holders = this.#runs.holders();
    const pooled = holders.size > 0 ? this.pooled() : undefined;
    const nodes = new Map<string, Standing>();
    for (const name of this.#cordoned) if (!holders.has(name)) this.#cordoned.delete(name);
    for (const [name, { id, actor }] of holders) {
      const reason = `run ${id} of ${actor} has reserved it`;
      const cpu = pooled?.get(name)?.capacity.cpu ?? this.#fleet.named(name)?.inventory?.cpu.cores ?? 1;
      nodes.set(name, {
        state: this.#cordoned.has(name) ? "disabled" : "enabled",
        work: [{ name: `run ${id}`, requests: { cpu }, pin: { code: "reservation", reason } }],
        wants: { power: "on", reason },
      });
    }
    for (const resolve of this.#awaitingSurvey.splice(0)) resolve();
    return { nodes, waiting: [] };
  }

  async cordon(node: string): Promise<void> {
    this.#cordoned.add(node);
  }

  /** Ranks cannot move, so a drain waits for the run to end. */
  async drain(): Promise<void> {}

  async uncordon(node: string): Promise<void> {
    this.#cordoned.delete(node);
  }
}
