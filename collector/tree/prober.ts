import { Reach } from "../../shared/net/reach.ts";
import type { Unicast } from "../../shared/net/unicast.ts";
import type { NodeId } from "../../shared/node.ts";
import { Datagrams, pingKeysOf, type PingKeys } from "../../shared/wire/datagram.ts";
import { Announcement, Ping } from "../../shared/wire/generated/wire.js";
import type { NodeRecord } from "../fleet/record.ts";
import type { Roster } from "../fleet/roster.ts";

/** An answer that takes longer says nothing about now, and may be a recording. */
const PONG_VALID_MS = 5000;

const derived = new WeakMap<NodeRecord, { from: string; keys: PingKeys }>();

/** A record gets another key when its node is reclaimed. */
function keysOf(record: NodeRecord): PingKeys {
  if (derived.get(record)?.from !== record.key) derived.set(record, { from: record.key, keys: pingKeysOf(record.key) });
  return derived.get(record)!.keys;
}

/** The collector's way to agents that have no session: pings, probes and announcements over UDP. */
export class Prober {
  readonly reach: Reach;
  readonly #datagrams: Datagrams;

  constructor(
    unicast: Unicast,
    address: string | undefined,
    fingerprint: string,
    roster: Roster,
    answered: (node: NodeId) => void,
  ) {
    this.reach = new Reach(unicast, address);
    this.#datagrams = new Datagrams(fingerprint);
    unicast.on("datagram", (bytes) => {
      const node = this.#answerer(bytes, roster);
      if (node === undefined) return;
      answered(node);
      this.reach.ponged(node);
    });
  }

  pingFor(record: NodeRecord, unheardMs: number): Uint8Array {
    return this.#datagrams.ping(keysOf(record), { node: record.id, time: Date.now(), unheardMs });
  }

  announcement(domain: string, appointment: Uint8Array, epoch: number): Uint8Array {
    return this.#datagrams.encode({ domain, announcement: Announcement.encode({ appointment, epoch }).finish() });
  }

  #answerer(bytes: Buffer, roster: Roster): NodeId | undefined {
    try {
      const datagram = this.#datagrams.decode(bytes);
      const { node, time } = Ping.decode(datagram.pong);
      const record = roster.get(node);
      const genuine =
        record?.agentless === false &&
        Math.abs(Date.now() - time) < PONG_VALID_MS &&
        this.#datagrams.isPongOf(keysOf(record), datagram);
      return genuine ? node : undefined;
    } catch {
      return undefined; // Anyone can send anything to a UDP port.
    }
  }
}
