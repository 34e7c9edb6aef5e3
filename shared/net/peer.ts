import { X509Certificate } from "node:crypto";
import type { TLSSocket } from "node:tls";

/**
 * The far end's certificate, if this CA signed it, whatever its dates. TLS judges those by the local clock, and a
 * node's may say anything.
 */
export function certifiedPeer(socket: TLSSocket, ca: string): X509Certificate | undefined {
  // Node calls every resumed TLS 1.3 session authorized, also one that never showed a certificate. Agents do not resume.
  if (socket.isSessionReused()) return undefined;
  const shown = socket.getPeerX509Certificate();
  // Node keeps only the last of a chain's faults, so "expired" does not tell that the rest was in order.
  return socket.authorized || shown?.verify(new X509Certificate(ca).publicKey) ? shown : undefined;
}

/** Unix ms. */
export const expiryOf = (certificate: X509Certificate): number => Date.parse(certificate.validTo);
