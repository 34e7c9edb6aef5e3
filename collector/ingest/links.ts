import { inflateRawSync } from "node:zlib";
import type { WebSocket } from "ws";
import type { NodeId } from "../../shared/node.ts";
import { messageOf } from "../../shared/refusal.ts";
import { Down, Parcels, Up, type Batch, type Parcel } from "../../shared/wire/generated/wire.js";
import { BEAT_MS, COLLECTOR, HEARTBEAT_MS, MOST_BATCH_BYTES } from "../../shared/wire/protocol.ts";
import type { Tree } from "../tree/tree.ts";
import type { Path } from "./session.ts";
import type { Sessions } from "./sessions.ts";

const MOST_RELAYED_PATHS = 4000;
const MOST_UNSENT_BYTES = 16 * 1024 * 1024;
/** In calls of `sweep`. A link whose far end vanished without a word would otherwise stay open for ever. */
const MOST_IDLE_SWEEPS = 6;

interface Link {
  socket: WebSocket;
  own: Path;
  /** By the slot of the member's connection, if this is an aggregator's link. */
  relayed: Map<number, Path>;
  beatAt: number;
  idleSweeps: number;
}

export interface LinkParts {
  sessions: Sessions;
  tree: Tree;
  settle(): void;
  refused(node: NodeId, via: NodeId, reason: string): void;
}

/** The agents' connections to the collector. It unpacks batches, so that `Sessions` sees every agent the same way. */
export class Links {
  readonly #parts: LinkParts;
  readonly #links = new Map<NodeId, Set<Link>>();

  constructor(parts: LinkParts) {
    this.#parts = parts;
  }

  add(node: NodeId, socket: WebSocket): void {
    const send = (down: Down.$Properties): void => {
      if (socket.bufferedAmount > MOST_UNSENT_BYTES) socket.terminate();
      else socket.send(Down.encode(down).finish());
    };
    const link: Link = { socket, own: { node, via: COLLECTOR, send }, relayed: new Map(), beatAt: 0, idleSweeps: 0 };
    const siblings = (this.#links.get(node) ?? new Set<Link>()).add(link);
    this.#links.set(node, siblings);
    socket.on("message", (bytes: Buffer) => {
      const now = performance.now();
      link.idleSweeps = 0;
      // Beats follow the agent's own messages, so that they never wake it from its sleep between two ticks.
      if (now - link.beatAt > BEAT_MS - HEARTBEAT_MS / 2) this.#beat(link, now);
      this.#receive(link, link.own, bytes, now);
      this.#parts.settle();
    });
    socket.on("close", () => {
      if (siblings.delete(link) && siblings.size === 0) this.#links.delete(node);
      this.#closeRelayed(link);
      this.#parts.sessions.closed(link.own);
      this.#parts.settle();
    });
    this.#beat(link, performance.now());
  }

  /** Ends the sessions that pass through a node. */
  stopRelaying(node: NodeId): void {
    for (const link of this.#links.get(node) ?? []) this.#closeRelayed(link);
  }

  disconnect(node: NodeId): void {
    for (const link of this.#links.get(node) ?? []) link.socket.terminate();
  }

  sweep(): void {
    for (const siblings of this.#links.values()) {
      for (const link of siblings) if (++link.idleSweeps > MOST_IDLE_SWEEPS) link.socket.terminate();
    }
  }

  close(): void {
    for (const siblings of this.#links.values()) {
      for (const { socket } of siblings) socket.removeAllListeners("message").removeAllListeners("close").terminate();
    }
  }

  #beat(link: Link, now: number): void {
    link.beatAt = now;
    link.own.send({ beat: { everyMs: BEAT_MS, upstream: true } });
  }

  #receive(link: Link, path: Path, bytes: Uint8Array, now: number): void {
    try {
      const up = Up.decode(bytes);
      if (up.batch && path === link.own) this.#unpack(link, up.batch as Batch, now);
      else this.#parts.sessions.receive(path, up, now);
    } catch (error) {
      this.#parts.refused(path.node, path.via, messageOf(error));
    }
  }

  #unpack(link: Link, { epoch, deflated }: Batch, now: number): void {
    const { own, relayed } = link;
    if (!own.session || !this.#parts.tree.mayRelay(own.node, epoch)) return;
    const { parcels } = Parcels.decode(inflateRawSync(deflated, { maxOutputLength: MOST_BATCH_BYTES }));
    for (const { slot, node, message } of parcels as Parcel[]) {
      let path = relayed.get(slot);
      if (path && (message.length === 0 || path.node !== node)) {
        this.#parts.sessions.closed(path);
        relayed.delete(slot);
        path = undefined;
      }
      if (message.length === 0) continue;
      if (!path) {
        if (relayed.size >= MOST_RELAYED_PATHS) throw new Error(`it relays for over ${MOST_RELAYED_PATHS} members`);
        const send = (down: Down.$Properties): void =>
          own.send({ parcels: [{ slot, message: Down.encode(down).finish() }] });
        relayed.set(slot, (path = { node, via: own.node, send }));
      }
      this.#receive(link, path, message, now);
    }
  }

  #closeRelayed({ relayed }: Link): void {
    for (const path of relayed.values()) this.#parts.sessions.closed(path);
    relayed.clear();
  }
}
