import { Announcement } from "../../shared/wire/generated/wire.js";
import { Aggregator, type Standing } from "../aggregator.ts";
import type { Link } from "./dial.ts";
import type { Route } from "./route.ts";

/** Past this much that the collector has not taken, batches are dropped; members replay them when it catches up. */
const MOST_UNSENT_BYTES = 16 * 1024 * 1024;

export interface RoleParts extends Standing {
  route: Route;
  collectorLink(): Link | undefined;
  /** What to multicast from now on, if anything. */
  announce(announcement: Uint8Array | undefined): void;
}

/** Takes up, keeps current and lays down this node's service as aggregator. */
export class AggregatorRole {
  /** Set while the node serves. */
  aggregator: Aggregator | undefined;
  readonly #parts: RoleParts;
  /** The signed form of the route's succession. */
  #appointment: Uint8Array | undefined;

  constructor(parts: RoleParts) {
    this.#parts = parts;
  }

  holds(appointment: Uint8Array): boolean {
    return this.#appointment !== undefined && Buffer.compare(appointment, this.#appointment) === 0;
  }

  /** Keeps the appointment that the route now follows, and says whether it is a new one. */
  keep(appointment: Uint8Array): boolean {
    if (this.holds(appointment)) return false;
    this.#appointment = Uint8Array.from(appointment);
    return true;
  }

  /** Serves in this epoch, or with 0 stops. Says whether a new term has begun. */
  serve(epoch: number): boolean {
    const { route, log } = this.#parts;
    const announcement = Announcement.encode({ appointment: this.#appointment, epoch: route.epoch }).finish();
    const office = { epoch, announcement, successors: route.succession?.holders.map(({ node }) => node) ?? [] };
    const before = this.aggregator?.office.epoch ?? 0;
    if (epoch === 0) {
      this.aggregator?.close(announcement);
      this.aggregator = undefined;
    } else if (this.aggregator) this.aggregator.office = office;
    else this.aggregator = new Aggregator(this.#parts, office, (batch) => this.#sendBatch(batch));
    this.#parts.announce(epoch === 0 ? undefined : announcement);
    if (epoch === before) return false;
    log.info(epoch === 0 ? "this node is the aggregator no longer" : `this node is the aggregator, in epoch ${epoch}`);
    return epoch !== 0;
  }

  #sendBatch(batch: Uint8Array): void {
    const link = this.#parts.collectorLink();
    if (link && link.unsentBytes < MOST_UNSENT_BYTES) link.send(batch);
  }
}
