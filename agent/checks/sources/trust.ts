import { readFileSync } from "node:fs";
import type { DetailedPeerCertificate, TLSSocket } from "node:tls";
import type { Trust } from "../../../shared/checks/check.ts";
import { messageOf } from "../../../shared/refusal.ts";
import { OwnFault } from "../source.ts";

export function authoritiesOf({ caFile }: Trust): Buffer | undefined {
  try {
    return caFile === undefined ? undefined : readFileSync(caFile);
  } catch (error) {
    throw new OwnFault(messageOf(error));
  }
}

export function secondsUntil(date: string): number {
  return Math.floor((Date.parse(date) - Date.now()) / 1000);
}

/** Until the first certificate of the peer's chain expires. */
export function chainLeftS(socket: TLSSocket): number | undefined {
  const chain = new Set<DetailedPeerCertificate>();
  // A root is its own issuer.
  for (let each = socket.getPeerCertificate(true); each?.valid_to && !chain.has(each); each = each.issuerCertificate) {
    chain.add(each);
  }
  // An expired cross-signature does no harm if the chain was verified by another way.
  const left = [...chain].map(({ valid_to }) => secondsUntil(valid_to)).filter((s) => s >= 0 || !socket.authorized);
  return left.length > 0 ? Math.min(...left) : undefined;
}
