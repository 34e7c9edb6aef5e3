import type { IncomingMessage } from "node:http";
import { createServer, type Server } from "node:https";
import type { Duplex } from "node:stream";
import type { TLSSocket } from "node:tls";
import { WebSocketServer, type WebSocket } from "ws";
import type { Log } from "../log.ts";
import type { NodeId } from "../node.ts";
import { LINK_PATH, nodeInCertificate, PROTOCOL_VERSION } from "../wire/protocol.ts";

export const OTHER_VERSION = `this side speaks version ${PROTOCOL_VERSION} of the protocol; run the same Wakeherd on both`;

/** A node has several while an old one lingers, or while copies of it are being found out. */
const MOST_LINKS_PER_NODE = 16;

export interface LinkServerOptions {
  credentials: { ca: string; cert: string; key: string };
  log: Log;
  mostMessageBytes: number;
  /** Why this node may not have a link, if there is a reason. */
  objection(node: NodeId, socket: TLSSocket): string | undefined;
  linked(node: NodeId, socket: WebSocket): void;
}

/** The node whose certificate, from this fleet's CA, the client showed. */
export function certifiedNode(socket: TLSSocket): NodeId | undefined {
  // Node calls every resumed TLS 1.3 session authorized, also one that never showed a certificate. Agents do not resume.
  if (!socket.authorized || socket.isSessionReused()) return undefined;
  return nodeInCertificate(socket.getPeerX509Certificate()?.subject);
}

/** The accepting end of links, on the collector and on aggregators. A refusal says why, in the log and to the client. */
export function createLinkServer(options: LinkServerOptions): Server {
  const sockets = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: options.mostMessageBytes });
  const server = createServer({
    ...options.credentials,
    minVersion: "TLSv1.3",
    requestCert: true,
    // A node that is joining has no certificate yet, so it is each link that is checked.
    rejectUnauthorized: false,
    handshakeTimeout: 15_000,
    requestTimeout: 15_000,
  });
  server.timeout = 15_000;
  const linkCounts = new Map<NodeId, number>();
  const count = (node: NodeId, step: number): number =>
    linkCounts.set(node, (linkCounts.get(node) ?? 0) + step).get(node)!;
  return server.on("upgrade", (request: IncomingMessage, stream: Duplex, head: Buffer) => {
    const socket = stream as TLSSocket;
    const refuse = (reason: string): void => {
      options.log.warn(`refused a link from ${socket.remoteAddress}: ${reason}`);
      socket.on("error", () => {}).once("finish", () => socket.destroy());
      socket.end(`HTTP/1.1 403 Forbidden\r\nContent-Length: ${Buffer.byteLength(reason)}\r\n\r\n${reason}`);
    };
    const node = certifiedNode(socket);
    if (node === undefined)
      return refuse(`it showed no valid certificate of this fleet (${String(socket.authorizationError ?? "none")})`);
    const objection = request.url === LINK_PATH ? options.objection(node, socket) : OTHER_VERSION;
    if (objection) return refuse(objection);
    if (count(node, 0) >= MOST_LINKS_PER_NODE) return refuse(`node ${node} already has ${MOST_LINKS_PER_NODE} links`);
    sockets.handleUpgrade(request, socket, head, (link) => {
      count(node, 1);
      link.on("close", () => count(node, -1));
      link.on("error", (error) => options.log.warn(`closed the link of node ${node}: ${error.message}`));
      options.linked(node, link);
    });
  });
}
