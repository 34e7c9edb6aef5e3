import { setMaxListeners } from "node:events";
import type { NodeId } from "../../shared/node.ts";
import type { FleetNode } from "../fleet/fleet.ts";
import { Slots } from "../slots.ts";
import { readWatts } from "./ipmi.ts";
import { askStatus, logIn } from "./login.ts";
import type { Plant } from "./plant.ts";
import { reasonToStayOn, reportedUse } from "./use.ts";

const AT_ONCE = 64;
const METERS_AT_ONCE = 4;
const METER_EVERY_MS = 300_000;
/** Most BMCs that cannot measure never will. */
const NO_METER_MS = 3_600_000;

/** The slow rounds: nodes that no heartbeat speaks for, users that only SSH has seen, and BMCs' meters. */
export class Patrol {
  readonly #plant: Plant;
  readonly #stop = new AbortController();
  readonly #slots = new Slots(AT_ONCE);
  readonly #meterSlots = new Slots(METERS_AT_ONCE);
  /** By `performance.now()`. It is Infinity during a visit. */
  readonly #dueAt = new Map<NodeId, number>();
  readonly #meters = new Map<NodeId, { watts?: number; at: number; dueAt: number }>();

  constructor(plant: Plant) {
    this.#plant = plant;
    setMaxListeners(0, this.#stop.signal);
  }

  tick(): void {
    const { core, book, guards, settings } = this.#plant;
    const now = performance.now();
    for (const node of core.fleet.all()) {
      const needsLook = this.#isUnheard(node);
      if (book.underway(node.id) || !(needsLook || guards.findings.has(node.id))) {
        if (this.#dueAt.get(node.id) !== Infinity) this.#dueAt.delete(node.id);
        continue;
      }
      // Only a node that nothing is known of needs a look at once.
      if (!this.#dueAt.has(node.id))
        this.#dueAt.set(node.id, node.state === "unknown" ? 0 : now + settings.power.lookEvery);
      if (now < this.#dueAt.get(node.id)!) continue;
      this.#dueAt.set(node.id, Infinity);
      void this.#slots
        .run(() => this.#visit(node))
        .catch(() => {})
        .then(() => this.#dueAt.set(node.id, performance.now() + settings.power.lookEvery));
    }
  }

  /** What a node's BMC last measured. Asking is what keeps it being read. */
  watts(node: FleetNode): number | undefined {
    const bmc = this.#plant.settings.bmc(node.name);
    if (!bmc || node.state !== "up") return undefined;
    const meter = this.#meters.get(node.id) ?? { at: 0, dueAt: 0 };
    if (performance.now() >= meter.dueAt) {
      this.#meters.set(node.id, { ...meter, dueAt: Infinity });
      void this.#meterSlots
        .run(() => readWatts(bmc, this.#stop.signal))
        .catch(() => undefined)
        .then((watts) => {
          const at = performance.now();
          this.#meters.set(node.id, { watts, at, dueAt: at + (watts === undefined ? NO_METER_MS : METER_EVERY_MS) });
        });
    }
    return performance.now() - meter.at < 3 * METER_EVERY_MS ? meter.watts : undefined;
  }

  close(): void {
    this.#stop.abort();
  }

  #isUnheard(node: FleetNode): boolean {
    const { state, agentless, id } = node;
    return agentless || state === "off" || (state === "silent" && Boolean(this.#plant.book.of(id).wasOff));
  }

  async #visit(node: FleetNode): Promise<void> {
    this.#stop.signal.throwIfAborted();
    if (this.#isUnheard(node)) await this.#look(node);
    if (this.#plant.guards.findings.has(node.id)) await this.#askAgain(node);
  }

  async #look(node: FleetNode): Promise<void> {
    const { lookout, book, core, guards } = this.#plant;
    const { state, stateSince } = node;
    let { sight } = await lookout.settle(node, this.#stop.signal);
    if (sight === "dark" && state === "up") ({ sight } = await lookout.settle(node, this.#stop.signal));
    const isOutdated = node.stateSince !== stateSince || book.underway(node.id) || !core.fleet.get(node.id);
    if (isOutdated || sight === "unsure") return;
    guards.saw(node, sight);
    const set: Plant["setState"] = (...change) => {
      if (change[1] !== state) this.#plant.setState(...change);
    };
    if (sight === "arp") set(node, "silent", "the host answers only ARP, so another system may be running on it");
    else if (sight === "answers" && node.agentless) set(node, "up", "");
    else if (sight === "answers") set(node, "silent", "the host is on again, but its agent has not reported");
    else if (state === "up" || state === "down") set(node, "down", "it no longer answers, and has no agent to say why");
    else set(node, "off", "it does not answer");
  }

  /** If this fails the finding goes, and the next try at a shutdown logs the fault. */
  async #askAgain(node: FleetNode): Promise<void> {
    const plant = this.#plant;
    const { findings } = plant.guards;
    try {
      const session = await logIn(plant, node, this.#stop.signal);
      const asked = await askStatus(plant, node, session).finally(() => session.close());
      const finding = reasonToStayOn(reportedUse(node), asked, plant.settings.power.inUse);
      if (finding) return void findings.set(node.id, finding);
    } catch {
      this.#stop.signal.throwIfAborted();
    }
    findings.delete(node.id);
  }
}
