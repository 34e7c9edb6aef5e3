import type { Log } from "../shared/log.ts";
import type { LocalAddress } from "../shared/net/interfaces.ts";
import { Reach } from "../shared/net/reach.ts";
import type { Unicast } from "../shared/net/unicast.ts";
import { messageOf } from "../shared/refusal.ts";
import { Datagrams, pingKeysOf, type PingKeys } from "../shared/wire/datagram.ts";
import { Ping, type Datagram } from "../shared/wire/generated/wire.js";
import { fingerprintOf } from "../shared/wire/token.ts";
import type { Identity } from "./identity.ts";
import { Multicast } from "./multicast.ts";

const ANNOUNCE_MS = 30_000;
const SOONEST_REPEAT_MS = 100;
/** Checking a signature is dear, so a flood of announcements gets no more than this many checks a second. */
const MOST_CHECKS = 50;
const MOST_COMPLAINTS = 1000;

export interface DiscoveryListener {
  domain(): string;
  /** Throws if it is not genuine. */
  announced(announcement: Uint8Array, source: "multicast" | "collector"): void;
  pinged(ping: Ping): void;
}

/** The agent's UDP: it finds and announces aggregators, answers the collector's pings, and probes neighbours for it. */
export class Discovery {
  readonly reach: Reach;
  readonly #keys: PingKeys;
  readonly #datagrams: Datagrams;
  readonly #unicast: Unicast;
  readonly #multicast: Multicast;
  readonly #confined: boolean;
  readonly #listener: DiscoveryListener;
  readonly #log: Log;
  /** Another fleet on the network announces itself for ever, and is worth one line. */
  readonly #complaints = new Set<string>();
  #announcement: Uint8Array | undefined;
  #announcedAt = -Infinity;
  #repeat: NodeJS.Timeout | undefined;
  #checks = 0;

  constructor(
    identity: Identity,
    unicast: Unicast,
    address: string | undefined,
    listener: DiscoveryListener,
    log: Log,
  ) {
    this.#keys = pingKeysOf(identity.key);
    this.#datagrams = new Datagrams(fingerprintOf(identity.ca));
    this.#confined = address !== undefined;
    this.#listener = listener;
    this.#log = log;
    this.#unicast = unicast.on("datagram", (bytes, from, port) => this.#receive(bytes, from, port));
    this.#multicast = new Multicast(log, (bytes, from) => this.#receive(bytes, from));
    this.reach = new Reach(unicast, address);
  }

  join(addresses: readonly LocalAddress[]): void {
    this.#multicast.join(addresses, this.#confined);
  }

  solicit(): void {
    this.#multicast.send(this.#datagrams.encode({ domain: this.#listener.domain(), solicit: true }));
  }

  /** What to announce from now on, if anything. It goes out at once when the node has just begun to serve. */
  setAnnouncement(announcement: Uint8Array | undefined): void {
    const began = !this.#announcement;
    this.#announcement = announcement;
    if (began) this.#announce();
  }

  tick(now: number): void {
    this.#checks = 0;
    if (now - this.#announcedAt > ANNOUNCE_MS) this.#announce();
  }

  close(): void {
    clearTimeout(this.#repeat);
    this.#unicast.removeAllListeners();
    this.#multicast.close();
    this.reach.close();
  }

  #announce(): void {
    if (!this.#announcement || this.#repeat) return;
    const waitMs = this.#announcedAt + SOONEST_REPEAT_MS - performance.now();
    if (waitMs > 0) {
      this.#repeat = setTimeout(() => {
        this.#repeat = undefined;
        this.#announce();
      }, waitMs);
      return;
    }
    this.#announcedAt = performance.now();
    this.#multicast.send(this.#datagrams.encode({ domain: this.#listener.domain(), announcement: this.#announcement }));
  }

  /** `port` is given for unicast. */
  #receive(bytes: Buffer, from: string, port?: number): void {
    try {
      const datagram = this.#datagrams.decode(bytes);
      if (datagram.ping.length > 0 && port !== undefined) this.#answer(datagram, from, port);
      else if (datagram.pong.length > 0) this.reach.ponged(Ping.decode(datagram.pong).node);
      else if (datagram.domain !== this.#listener.domain()) return;
      else if (datagram.solicit) this.#announce();
      else if (++this.#checks <= MOST_CHECKS) {
        this.#listener.announced(datagram.announcement, port === undefined ? "multicast" : "collector");
      }
    } catch (error) {
      const message = `ignored a datagram from ${from}: ${messageOf(error)}`;
      if (!this.#complaints.has(message)) this.#log.warn(message);
      if (this.#complaints.add(message).size > MOST_COMPLAINTS) this.#complaints.clear();
    }
  }

  #answer(datagram: Datagram, from: string, port: number): void {
    // A ping for the node that had this address before gets no answer.
    const pong = this.#datagrams.pong(this.#keys, datagram);
    if (!pong) return;
    this.#unicast.send(pong, from, port);
    this.#listener.pinged(Ping.decode(datagram.ping));
  }
}
