import { isIP } from "node:net";
import { connect, type ConnectionOptions, type TLSSocket } from "node:tls";
import { certifiedPeer } from "../../shared/net/peer.ts";
import type { NodeId } from "../../shared/node.ts";
import { certificateName } from "../../shared/wire/protocol.ts";

export function fromAddress(address: string | undefined): { localAddress?: string; family?: number } {
  return address === undefined ? {} : { localAddress: address, family: isIP(address) };
}

/**
 * A TLS connection that fails unless the far end shows this CA's certificate for `party`. The check takes the place of
 * Node's own, which has no way to leave dates out. Write nothing before `secureConnect`, and only if it still stands.
 */
export function connectTo(party: NodeId, ca: string, options: ConnectionOptions): TLSSocket {
  const servername = certificateName(party);
  const socket = connect({ ...options, ca, servername, rejectUnauthorized: false });
  return socket.once("secureConnect", () => {
    if (certifiedPeer(socket, ca)?.subject === `CN=${servername}`) return;
    socket.destroy(new Error(`it does not show this fleet's certificate for ${servername}`));
  });
}

/** Sends a request once `connectTo` has accepted the far end. */
export function whenCertified(socket: TLSSocket, send: () => void): void {
  socket.once("secureConnect", () => socket.destroyed || send());
}
