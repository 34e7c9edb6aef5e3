import type { Channel } from "../../shared/net/channel.ts";
import type { NodeId } from "../../shared/node.ts";
import { messageOf } from "../../shared/refusal.ts";
import { parcelsIn } from "../../shared/wire/batch.ts";
import { withFieldLimit } from "../../shared/wire/field-limit.ts";
import { Down, Up, type Batch, type Parcel } from "../../shared/wire/generated/wire.js";
import { BEAT_MS, COLLECTOR, HEARTBEAT_MS } from "../../shared/wire/protocol.ts";
import type { Tree } from "../tree/tree.ts";
import { Inbox } from "./inbox.ts";
import { Naps } from "./naps.ts";
import type { Path } from "./session.ts";
import type { Sessions } from "./sessions.ts";

const MOST_RELAYED_PATHS = 4000;
const MOST_UNSENT_BYTES = 16 * 1024 * 1024;
/** A link with more than this in the inbox is not read. Each message counts for a little more, so small ones add up. */
const MOST_WAITING_BYTES = 16 * 1024 * 1024;
const BYTES_PER_MESSAGE = 4096;
/** The inbox is worked on for this long at a time. */
const TURN_MS = 10;
/** Messages that come sooner after a turn wait for each other, since they cost less with the code still in the cache. */
const GATHER_MS = 10;
/** In calls of `sweep`. A link whose far end vanished without a word would otherwise stay open for ever. */
const MOST_IDLE_SWEEPS = 6;

interface Link {
  channel: Channel;
  own: Path;
  /** By the slot of the member's connection, if this is an aggregator's link. */
  relayed: Map<number, Path>;
  /** See `Inbox.keeps`. */
  rank: number;
  beatAt: number;
  toldBusy: boolean;
  toldWatched: boolean;
  idleSweeps: number;
  waitingBytes: number;
}

interface Arrival {
  link: Link;
  /** None when the link has closed. */
  bytes: Buffer | undefined;
  /** What is left of a batch that has been opened, last first. */
  parcels: Parcel[] | undefined;
}

export interface LinkParts {
  sessions: Sessions;
  tree: Tree;
  settle(): void;
  isWatched(): boolean;
  refused(node: NodeId, via: NodeId, reason: string): void;
}

/** The agents' connections to the collector. It unpacks batches, so that `Sessions` sees every agent the same way. */
export class Links {
  readonly inbox = new Inbox<Arrival>();
  readonly #parts: LinkParts;
  readonly #links = new Map<NodeId, Set<Link>>();
  readonly #naps = new Naps();
  #isClosed = false;
  #turnIsSet = false;
  #turnedAt = -Infinity;

  constructor(parts: LinkParts) {
    this.#parts = parts;
  }

  add(node: NodeId, channel: Channel): void {
    const send = (down: Down.$Properties): void => {
      if (channel.unsentBytes > MOST_UNSENT_BYTES) channel.terminate();
      else channel.send(Down.encode(down).finish());
    };
    const link: Link = {
      channel,
      own: { node, via: COLLECTOR, send, session: undefined, offer: undefined },
      relayed: new Map(),
      rank: Math.random(),
      beatAt: -Infinity,
      toldBusy: false,
      toldWatched: false,
      idleSweeps: 0,
      waitingBytes: 0,
    };
    const siblings = (this.#links.get(node) ?? new Set<Link>()).add(link);
    this.#links.set(node, siblings);
    const message = (bytes: Buffer): void => {
      if (this.#isClosed) return;
      const now = performance.now();
      link.idleSweeps = 0;
      this.#beatIfDue(link, now);
      if ((link.waitingBytes += bytes.length + BYTES_PER_MESSAGE) > MOST_WAITING_BYTES) channel.pause();
      this.#arrived(link, bytes, now);
      if (link.relayed.size === 0) this.#naps.noteMessage(now);
    };
    const closed = (): void => {
      if (this.#isClosed) return;
      if (siblings.delete(link) && siblings.size === 0) this.#links.delete(node);
      this.#arrived(link, undefined, performance.now());
    };
    channel.listen({ message, closed });
    this.#beatIfDue(link, performance.now());
  }

  /** Ends the sessions that pass through a node. */
  stopRelaying(node: NodeId): void {
    for (const link of this.#links.get(node) ?? []) this.#closeRelayed(link);
  }

  disconnect(node: NodeId): void {
    for (const link of this.#links.get(node) ?? []) link.channel.terminate();
  }

  sweep(): void {
    for (const siblings of this.#links.values()) {
      for (const link of siblings) if (++link.idleSweeps > MOST_IDLE_SWEEPS) link.channel.terminate();
    }
  }

  /** What is still in the inbox was never acknowledged, so agents replay it. */
  close(): void {
    while (this.inbox.first) this.inbox.done();
    this.#isClosed = true;
    for (const node of this.#links.keys()) this.disconnect(node);
  }

  /** Beats follow the agent's own messages, so that they never wake it from its sleep between two ticks. */
  #beatIfDue(link: Link, now: number): void {
    const busy = this.inbox.isBusy(now);
    const watched = this.#parts.isWatched();
    const hasNews = (busy && !link.toldBusy) || (watched && !link.toldWatched && link.relayed.size > 0);
    if (now - link.beatAt <= BEAT_MS - HEARTBEAT_MS / 2 && !hasNews) return;
    link.beatAt = now;
    link.toldBusy = busy;
    link.toldWatched = watched;
    link.own.send({ beat: { everyMs: BEAT_MS, upstream: true, busy, watched } });
  }

  #arrived(link: Link, bytes: Buffer | undefined, now: number): void {
    this.inbox.add({ link, bytes, parcels: undefined }, now);
    if (this.#turnIsSet) return;
    this.#turnIsSet = true;
    if (now - this.#turnedAt < GATHER_MS) setTimeout(this.#turn, GATHER_MS);
    else setImmediate(this.#turn);
  }

  readonly #turn = (): void => {
    const { inbox } = this;
    let now = performance.now();
    for (const end = now + TURN_MS; inbox.first && now < end; now = performance.now()) {
      const { item, arrivedAt } = inbox.first;
      this.#step(item, arrivedAt, now);
      if (item.parcels?.length) continue;
      inbox.done();
      const { link, bytes } = item;
      if (!bytes) continue;
      // The arrival may be in V8's old space, where it would keep its bytes alive until a full collection.
      item.bytes = item.parcels = undefined;
      const wasPaused = link.waitingBytes > MOST_WAITING_BYTES;
      link.waitingBytes -= bytes.length + BYTES_PER_MESSAGE;
      if (wasPaused && link.waitingBytes <= MOST_WAITING_BYTES) link.channel.resume();
    }
    this.#turnedAt = now;
    this.#turnIsSet = inbox.first !== undefined;
    if (this.#turnIsSet) setImmediate(this.#turn);
    this.#parts.settle();
  };

  /** Deals with one message, or one parcel of a batch. */
  #step(arrival: Arrival, arrivedAt: number, now: number): void {
    const { sessions, tree } = this.#parts;
    const { link, bytes } = arrival;
    const { own } = link;
    let path: Path | undefined = own;
    if (!bytes) {
      this.#closeRelayed(link);
      return sessions.closed(own);
    }
    try {
      let up: Up;
      if (arrival.parcels) {
        const parcel = arrival.parcels.pop()!;
        if (!(path = this.#pathOf(link, parcel))) return;
        up = Up.decode(withFieldLimit(parcel.message));
      } else {
        if (own.session && !this.inbox.keeps(link.rank, now)) {
          sessions.reset(own.node);
          this.#closeRelayed(link);
        }
        up = Up.decode(withFieldLimit(bytes));
        if (up.batch) {
          const batch = up.batch as Batch;
          if (own.session && tree.mayRelay(own.node, batch.epoch)) arrival.parcels = parcelsIn(batch).reverse();
          return;
        }
      }
      if (up.nonce.length === 0 || this.inbox.admits(now)) sessions.receive(path, up, arrivedAt, now);
    } catch (error) {
      this.#parts.refused((path ?? own).node, (path ?? own).via, messageOf(error));
    }
  }

  /** None if the parcel only says that a member's connection has closed. */
  #pathOf({ own, relayed }: Link, { slot, node, message }: Parcel): Path | undefined {
    const known = relayed.get(slot);
    if (known?.node === node && message.length > 0) return known;
    if (known) this.#parts.sessions.closed(known);
    relayed.delete(slot);
    if (message.length === 0) return undefined;
    if (relayed.size >= MOST_RELAYED_PATHS) throw new Error(`it relays for over ${MOST_RELAYED_PATHS} members`);
    const send = (down: Down.$Properties): void =>
      own.send({ parcels: [{ slot, message: Down.encode(down).finish() }] });
    const path = { node, via: own.node, send, session: undefined, offer: undefined };
    relayed.set(slot, path);
    return path;
  }

  #closeRelayed({ relayed }: Link): void {
    for (const path of relayed.values()) this.#parts.sessions.closed(path);
    relayed.clear();
  }
}
