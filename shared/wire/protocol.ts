import type { NodeId } from "../node.ts";

export const PROTOCOL_VERSION = 1;
export const LINK_PATH = `/v${PROTOCOL_VERSION}/link`;
/** What the request for a link asks to upgrade to. */
export const LINK_UPGRADE = "wakeherd";
export const JOIN_PATH = `/v${PROTOCOL_VERSION}/join`;
export const CA_PATH = `/v${PROTOCOL_VERSION}/ca`;

export const COLLECTOR_PORT = 7412;
/** Every agent listens here, on TCP for members and on UDP for pings and announcements. */
export const AGENT_PORT = 7413;
export const MULTICAST_GROUP = "239.255.74.13";
export const MULTICAST_PORT = 7414;

export const MOST_MESSAGE_BYTES = 8 * 1024 * 1024;
/** Inflated or not. There is room for a member's largest message with a full batch around it. */
export const MOST_BATCH_BYTES = 2 * MOST_MESSAGE_BYTES;
/** In one turn of a replay. */
export const MOST_REPLAYED_SEGMENTS = 16;
export const HEARTBEAT_MS = 1000;
/** How often the far end of a link answers, and the shorter time for a successor, who must notice a loss first. */
export const BEAT_MS = 3000;
export const SUCCESSOR_BEAT_MS = 1000;
/**
 * How long members wait behind an aggregator that has no collector, and successors the least. Without the spread, a
 * collector that restarts in about that time would meet the handshakes of its whole fleet at once.
 */
export const UPSTREAM_PATIENCE_MS = { least: 15_000, most: 45_000 } as const;

export const WELCOME = { goAhead: 0, wait: 1, copy: 2 } as const;

/** The collector's refusal of a node that it certified and, having been restored, no longer knows. */
export const JOINED_AFTER_BACKUP = "this node joined after the backup that the collector was restored from";

/** Notes from the collector: a node's renewed certificate, and the collector's release if the agent's is another. */
export const CERTIFICATE_TOPIC = "certificate";
export const VERSION_TOPIC = "version";

export const GOODBYES = ["stop", "reboot", "poweroff"] as const;
export type Goodbye = (typeof GOODBYES)[number];

/** Stands for the collector where a link's far end is named. No node has this id. */
export const COLLECTOR: NodeId = 0;

/** Certificates name a party, not an address, so that they hold wherever it is reached. */
export function certificateName(party: NodeId): string {
  return party === COLLECTOR ? "collector.wakeherd.invalid" : `node-${party}.wakeherd.invalid`;
}

export function nodeInCertificate(subject = ""): NodeId | undefined {
  const id = /^CN=node-(\d+)\.wakeherd\.invalid$/.exec(subject)?.[1];
  return id === undefined ? undefined : Number(id);
}
