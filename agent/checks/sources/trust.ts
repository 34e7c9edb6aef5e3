import type { DetailedPeerCertificate, TLSSocket } from "node:tls";
import type { Trust } from "../../../shared/checks/check.ts";
import { readSmall } from "../../../shared/read-bounded.ts";
import { messageOf } from "../../../shared/refusal.ts";
import { OwnFault, type Attempt } from "../source.ts";

export function authoritiesOf({ caFile }: Trust): Buffer | undefined {
  try {
    return caFile === undefined ? undefined : readSmall(caFile);
  } catch (error) {
    throw new OwnFault(messageOf(error));
  }
}

type Expiry = Pick<Attempt, "certificateLeftS" | "certificateLifeS">;

/** Of the certificate that expires first. */
export function expiryOf(dates: readonly (readonly [from: string, to: string])[]): Expiry {
  const [first] = dates.map((each) => each.map(Date.parse) as [number, number]).sort((a, b) => a[1] - b[1]);
  if (!first) return {};
  const [from, to] = first;
  return { certificateLeftS: Math.floor((to - Date.now()) / 1000), certificateLifeS: (to - from) / 1000 };
}

export function chainExpiry(socket: TLSSocket): Expiry {
  const chain = new Set<DetailedPeerCertificate>();
  // A root is its own issuer.
  for (let each = socket.getPeerCertificate(true); each?.valid_to && !chain.has(each); each = each.issuerCertificate) {
    chain.add(each);
  }
  // An expired cross-signature does no harm if the chain was verified by another way.
  const counted = [...chain].filter(({ valid_to }) => Date.parse(valid_to) >= Date.now() || !socket.authorized);
  return expiryOf(counted.map(({ valid_from, valid_to }) => [valid_from, valid_to]));
}

export function expiryProblem({ certificateLeftS = 0 }: Expiry): string | undefined {
  return certificateLeftS < 0 ? "the certificate has expired" : undefined;
}
