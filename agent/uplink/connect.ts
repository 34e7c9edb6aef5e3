import { isIP } from "node:net";
import { connect, type ConnectionOptions, type TLSSocket } from "node:tls";
import { certifiedPeer } from "../../shared/net/peer.ts";
import type { NodeId } from "../../shared/node.ts";
import { Refusal } from "../../shared/refusal.ts";
import { certificateName, COLLECTOR } from "../../shared/wire/protocol.ts";
import { fingerprintOf } from "../../shared/wire/token.ts";

export function fromAddress(address: string | undefined): { localAddress?: string; family?: number } {
  return address === undefined ? {} : { localAddress: address, family: isIP(address) };
}

const uncertified = (name: string): Error => new Error(`it does not show this fleet's certificate for ${name}`);

/**
 * A TLS connection that fails unless the far end shows this CA's certificate for `party`. The check takes the place of
 * Node's own, which has no way to leave dates out. Write nothing before `secureConnect`, and only if it still stands.
 */
export function connectTo(party: NodeId, ca: string, options: ConnectionOptions): TLSSocket {
  const servername = certificateName(party);
  const socket = connect({ ...options, ca, servername, rejectUnauthorized: false });
  return socket.once("secureConnect", () => {
    if (certifiedPeer(socket, ca)?.subject === `CN=${servername}`) return;
    socket.destroy(uncertified(servername));
  });
}

/** `connectTo` the collector, for a machine that has no copy of the CA. The collector's certificate has the CA's own key. */
export function connectByFingerprint(fingerprint: string, options: ConnectionOptions): TLSSocket {
  const servername = certificateName(COLLECTOR);
  const socket = connect({ ...options, servername, rejectUnauthorized: false });
  return socket.once("secureConnect", () => {
    const shown = socket.getPeerX509Certificate();
    if (shown?.subject !== `CN=${servername}`) return void socket.destroy(uncertified(servername));
    if (fingerprintOf(shown.toString()) === fingerprint) return;
    const cause = `the collector at ${options.host} did not make this token (its fingerprint differs)`;
    socket.destroy(new Refusal(`${cause}; ask for a new one`));
  });
}

/** Sends a request once the far end has been accepted. */
export function whenCertified(socket: TLSSocket, send: () => void): void {
  socket.once("secureConnect", () => socket.destroyed || send());
}
