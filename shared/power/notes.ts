export const POWER_TOPIC = "power";

/** Where a magic packet goes, and the card that it is for. */
export interface WakeTarget {
  mac: string;
  /** The node's IPv4 subnet, such as `10.10.40.0/23`. */
  subnet: string;
}

export interface HeldWake {
  node: string;
  /** Unix ms by the collector's clock. */
  at: number;
  targets: WakeTarget[];
}

/** One IPv4 address of a node. */
export interface Card {
  device: string;
  address: string;
  subnet: string;
  /** The address's own first, and then those of the physical cards under a bridge, bond or VLAN. */
  macs: string[];
  wakeOnLan: "on" | "off" | "unknown";
}

export interface PowerReport {
  cards: Card[];
  /** The SSH server's public keys, in base64 as in a known_hosts file. */
  hostKeys: string[];
}

/**
 * `answers`: by TCP or ping. `arp`: only the looker's ARP table has it, which may be out of date.
 * `unsure`: the looker itself could not send.
 */
export const SIGHTS = ["answers", "arp", "dark", "unsure"] as const;

export interface Look {
  sight: (typeof SIGHTS)[number];
  /** Given if the looker is on the host's own link: how long its ARP table can outlast a host that it keeps asking for. */
  staleMs?: number;
  mac?: string;
}

/** From the collector. Those with an `id` get an answer that repeats it. */
export type PowerOrder =
  /** Without `maxAgeMs`, root is not asked for the cards' settings. With it, an answer of that age will do. */
  | { type: "report"; id: number; maxAgeMs?: number }
  | { type: "look"; id: number; address: string; port: number }
  | { type: "wake"; id: number; targets: WakeTarget[]; port: number }
  | { type: "hold"; wakes: HeldWake[]; port: number; staggerMs: number };

export type PowerAnswer =
  | ({ type: "report"; id: number } & PowerReport)
  | ({ type: "look"; id: number } & Look)
  | { type: "wake"; id: number; fault?: string }
  /** The held wakes that it sent while the collector was away. */
  | { type: "woke"; nodes: string[] };
