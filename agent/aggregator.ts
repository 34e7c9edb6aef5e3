import type { Server } from "node:https";
import type { Socket } from "node:net";
import type { Log } from "../shared/log.ts";
import type { Channel } from "../shared/net/channel.ts";
import { createLinkServer, showCredentials } from "../shared/net/link-server.ts";
import { expiryOf } from "../shared/net/peer.ts";
import type { NodeId } from "../shared/node.ts";
import { batchOf } from "../shared/wire/batch.ts";
import { withFieldLimit } from "../shared/wire/field-limit.ts";
import { Down, Up, type Parcel } from "../shared/wire/generated/wire.js";
import { BEAT_MS, HEARTBEAT_MS, MOST_MESSAGE_BYTES, SUCCESSOR_BEAT_MS } from "../shared/wire/protocol.ts";
import { untilBatch } from "../shared/wire/rhythm.ts";
import type { Identity } from "./identity.ts";

const BATCH_BYTES = 1024 * 1024;
/** Twice the largest cell, since members that are new to the fleet may try any cell of their domain first. */
const MOST_MEMBERS = 2000;
const MOST_MISSED_HEARTBEATS = 15;
const MOST_UNSENT_BYTES = 1024 * 1024;
/** The collector tells successors of each new ranking itself. Other members need it only roughly. */
const RETELL_MS = 60_000;

export type MemberChannel = Pick<Channel, "listen" | "send" | "unsentBytes" | "finish" | "terminate">;

interface Member {
  node: NodeId;
  channel: MemberChannel;
  missedHeartbeats: number;
  /** By what the last beat promised, which holds even if the member's rank has changed since. */
  beatDueAt: number;
  toldBusy: boolean;
  toldAt: number;
  told: Uint8Array | undefined;
}

export interface Office {
  epoch: number;
  /** An encoded Announcement. */
  announcement: Uint8Array;
  successors: readonly NodeId[];
}

export interface Standing {
  identity: Identity;
  log: Log;
  /** Unix ms by the collector's clock, or NaN until it has been heard. This machine's own may say anything. */
  collectorTime: () => number;
}

/**
 * Gathers a cell's messages into compressed batches for the collector, and hands the answers back. It keeps nothing:
 * what it loses, its members replay.
 */
export class Aggregator {
  readonly #server: Server;
  readonly #identity: Identity;
  #shown: string;
  readonly #log: Log;
  readonly #sendUp: (message: Uint8Array) => void;
  readonly #members = new Map<number, Member>();
  #lastSlot = 0;
  #parcels: Parcel.$Properties[] = [];
  #parcelBytes = 0;
  #timer: NodeJS.Timeout | undefined;
  #upstream = false;
  #closed = false;
  office: Office;
  /** What the collector last said of itself. */
  busy = false;
  watched = false;

  constructor({ identity, log, collectorTime }: Standing, office: Office, sendUp: (message: Uint8Array) => void) {
    this.#identity = identity;
    this.#shown = identity.certificate;
    this.office = office;
    this.#sendUp = sendUp;
    this.#log = log;
    this.#server = createLinkServer({
      self: "the aggregator",
      credentials: { ca: identity.ca, cert: identity.certificate, key: identity.privateKey },
      log,
      mostMessageBytes: MOST_MESSAGE_BYTES,
      mostStrangers: MOST_MEMBERS,
      objection: (node, certificate) => {
        // Only the collector has the roster, so this is what ends a revoked node's welcome here.
        if (expiryOf(certificate) < collectorTime())
          return `the certificate of node ${node} has expired; the collector renews it`;
        if (this.#closed) return "this node is no longer the aggregator";
        return this.#members.size >= MOST_MEMBERS ? `this aggregator already has ${MOST_MEMBERS} members` : undefined;
      },
      linked: (node, channel) => this.register(node, channel),
    }).on("request", (request) => request.socket.destroy());
  }

  accept(socket: Socket): void {
    const { ca, certificate: cert, privateKey: key } = this.#identity;
    if (cert !== this.#shown) showCredentials(this.#server, { ca, cert, key });
    this.#shown = cert;
    this.#server.emit("connection", socket);
  }

  /** Takes a member whose certificate has been checked. */
  register(node: NodeId, channel: MemberChannel): void {
    const slot = ++this.#lastSlot;
    const member: Member = {
      node,
      channel,
      missedHeartbeats: 0,
      beatDueAt: 0,
      toldBusy: false,
      toldAt: -Infinity,
      told: undefined,
    };
    this.#members.set(slot, member);
    const take = (message: Buffer): void => {
      let up: Up;
      try {
        up = Up.decode(withFieldLimit(message));
      } catch {
        return channel.terminate();
      }
      member.missedHeartbeats = 0;
      // Beats follow the member's own messages, so that they never wake it from its sleep between two ticks.
      const now = performance.now();
      if (now > member.beatDueAt - HEARTBEAT_MS / 2 || (this.busy && !member.toldBusy)) this.#beat(member, now);
      if (message.length > 0) this.#gather({ slot, node, message }, up.urgent || up.frame.length === 0);
    };
    const closed = (): void => {
      this.#members.delete(slot);
      this.#gather({ slot, node }, true);
    };
    channel.listen({ message: take, closed });
    this.#beat(member, performance.now());
  }

  /** Tells members whether there is a session with the collector, so that they spool or start theirs anew. */
  setUpstream(upstream: boolean): void {
    if (upstream === this.#upstream) return;
    this.#upstream = upstream;
    this.#parcels = [];
    for (const member of this.#members.values()) this.#beat(member, performance.now());
  }

  deliver(parcels: readonly Parcel[]): void {
    for (const { slot, message } of parcels) {
      const channel = this.#members.get(slot)?.channel;
      if (channel && channel.unsentBytes > MOST_UNSENT_BYTES) channel.terminate();
      else channel?.send(message);
    }
  }

  /** Call it once a heartbeat. */
  countHeartbeats(): void {
    for (const member of this.#members.values()) {
      if (++member.missedHeartbeats !== MOST_MISSED_HEARTBEATS) continue;
      this.#log.info(`node ${member.node} missed ${MOST_MISSED_HEARTBEATS} heartbeats, and is a member no longer`);
      member.channel.terminate();
    }
  }

  /** Sends what is waiting, and points the members to the new aggregator if it is known. */
  close(announcement?: Uint8Array): void {
    this.#flush();
    this.#closed = true;
    this.#upstream = false;
    for (const { channel } of this.#members.values()) {
      if (announcement) channel.send(Down.encode({ announcement }).finish());
      channel.finish(HEARTBEAT_MS);
    }
  }

  #beat(member: Member, now: number): void {
    const { announcement } = this.office;
    const tell = member.told !== announcement && now - member.toldAt > RETELL_MS;
    if (tell) Object.assign(member, { told: announcement, toldAt: now });
    const everyMs = this.office.successors.includes(member.node) ? SUCCESSOR_BEAT_MS : BEAT_MS;
    member.beatDueAt = now + everyMs;
    member.toldBusy = this.busy;
    const beat = { everyMs, upstream: this.#upstream, busy: this.busy };
    member.channel.send(Down.encode({ beat, announcement: tell ? announcement : undefined }).finish());
  }

  #gather(parcel: Parcel.$Properties, urgent: boolean): void {
    if (!this.#upstream) return;
    const size = parcel.message?.length ?? 0;
    if (this.#parcelBytes + size > BATCH_BYTES) this.#flush();
    this.#parcels.push(parcel);
    this.#parcelBytes += size;
    if (urgent) setImmediate(() => this.#flush());
    else this.#timer ??= setTimeout(() => this.#flush(), untilBatch(Date.now(), this.watched));
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#parcelBytes = 0;
    if (this.#parcels.length === 0) return;
    this.#sendUp(Up.encode({ batch: batchOf(this.office.epoch, this.#parcels.splice(0)) }).finish());
  }
}
