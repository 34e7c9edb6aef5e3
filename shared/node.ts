/** Given at enrolment and never used again. History follows the id, whatever the node is called. */
export type NodeId = number;

export const NODE_STATES = ["up", "suspect", "silent", "down", "unknown", "stopping", "off", "waking"] as const;
export type NodeState = (typeof NODE_STATES)[number];

export type Labels = Readonly<Record<string, string>>;

export const HEALTH_STATUSES = ["ok", "failure", "error"] as const;

export interface ProbeHealth {
  probe: string;
  /** `failure`: what it watches is unwell. `error`: the probe itself broke or hangs. */
  status: (typeof HEALTH_STATUSES)[number];
  detail: string;
}

/** What a node's own config lets the collector do there, and how its parts relate. */
export interface Offer {
  services: {
    name: string;
    /** How long it may take to become healthy after a start. 0 leaves that to the collector's default. */
    startTimeMs: number;
    /** Each is `service` on this node, or `node/service`. */
    dependsOn: string[];
  }[];
  /** `service` names the one that the check watches, or is empty. */
  checks: { name: string; service: string }[];
  commands: { name: string; timeoutMs: number }[];
  reboot: boolean;
}

export const NO_OFFER: Offer = { services: [], checks: [], commands: [], reboot: false };

export interface Inventory {
  hostname: string;
  os: { platform: string; distribution: string; release: string; kernel: string; architecture: string };
  cpu: { model: string; cores: number; physicalCores: number };
  memoryBytes: number;
  interfaces: { name: string; mac: string; addresses: { address: string; mask: string }[] }[];
}
