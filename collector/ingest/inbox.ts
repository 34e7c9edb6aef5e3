import { AttentiveClock } from "../../shared/attentive-clock.ts";

/** A collector whose messages wait longer than this is behind. A heartbeat that waits less is never late for it. */
const BEHIND_MS = 500;
/** Each link is sent away once its messages wait for a time between these, so that the load falls step by step. */
const [LEAST_PATIENCE_MS, MOST_PATIENCE_MS] = [5000, 15_000];
/** Long enough for an aggregator that was sent away, and then its members, to greet again. */
const RETURN_MS = 10_000;

interface Entry<Item> {
  item: Item;
  arrivedAt: number;
  /** The same moment by the inbox's own clock. */
  waitsSince: number;
  next: Entry<Item> | undefined;
}

/**
 * What has arrived from agents and is not dealt with yet. Links are read at once and the work waits here, so the
 * collector knows how far behind it is, and does not take its own delay for a fault of the fleet.
 *
 * While it is behind it begins no session, and further behind it ends those of some links. Their agents spool, and
 * are told that the collector is busy, so that they stay on their routes.
 */
export class Inbox<Item> {
  /** One stall is no overload. */
  readonly #clock = new AttentiveClock(BEHIND_MS / 2);
  #first: Entry<Item> | undefined;
  #last: Entry<Item> | undefined;
  #sentAwayAt = -Infinity;

  add(item: Item, now: number): void {
    const entry = { item, arrivedAt: now, waitsSince: this.#clock.advance(now), next: undefined };
    if (this.#last) this.#last.next = entry;
    else this.#first = entry;
    this.#last = entry;
  }

  /** The oldest, which stays until `done`. */
  get first(): Readonly<Entry<Item>> | undefined {
    return this.#first;
  }

  done(): void {
    const entry = this.#first;
    if (!entry) return;
    this.#first = entry.next;
    if (!this.#first) this.#last = undefined;
    // An entry that has reached V8's old space would keep all later ones alive until a full collection.
    entry.next = undefined;
  }

  /** Whether to answer the greeting in the oldest item. Its agent asks again by itself. */
  admits(now: number): boolean {
    return this.#bears(BEHIND_MS, now);
  }

  /** Whether the link of the oldest item may keep its sessions. `rank` is the link's own, from 0 to 1. */
  keeps(rank: number, now: number): boolean {
    return this.#bears(LEAST_PATIENCE_MS + rank * (MOST_PATIENCE_MS - LEAST_PATIENCE_MS), now);
  }

  /** While this holds, a node's silence says nothing about the node. */
  isBusy(now: number): boolean {
    return this.#waitedMs(now) > BEHIND_MS || this.#clock.now - this.#sentAwayAt < RETURN_MS;
  }

  #bears(waitMs: number, now: number): boolean {
    if (this.#waitedMs(now) <= waitMs) return true;
    this.#sentAwayAt = this.#clock.now;
    return false;
  }

  #waitedMs(now: number): number {
    const attentive = this.#clock.advance(now);
    return attentive - (this.#first?.waitsSince ?? attentive);
  }
}
