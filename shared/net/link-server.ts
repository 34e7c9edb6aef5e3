import type { X509Certificate } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { createServer, type Server } from "node:https";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { TLSSocket } from "node:tls";
import type { Log } from "../log.ts";
import type { NodeId } from "../node.ts";
import { LINK_PATH, LINK_UPGRADE, nodeInCertificate } from "../wire/protocol.ts";
import { Channel } from "./channel.ts";
import { Lobby } from "./lobby.ts";
import { otherProtocol } from "./other-protocol.ts";
import { certifiedPeer } from "./peer.ts";

/** A node has several while an old one lingers, or while copies of it are being found out. */
const MOST_LINKS_PER_NODE = 16;
const LEAST_TLS = "TLSv1.3";

interface Credentials {
  ca: string;
  cert: string;
  key: string;
}

export interface CertifiedNode {
  node: NodeId;
  /** It may have expired. */
  certificate: X509Certificate;
}

/** Every node of a large fleet may connect at the same moment. */
const MOST_STRANGERS = 10_000;

export interface LinkServerOptions {
  /** What a refusal calls this side. Default: the collector. */
  self?: string;
  credentials: Credentials;
  log: Log;
  mostMessageBytes: number;
  /** Connections that are not links yet. */
  mostStrangers?: number;
  /** Decides when a new connection may begin its handshake. Default: at once. */
  pace?: { arrive(socket: Socket, begin: () => void): void; passed(socket: Socket): void };
  /** Why this node may not have a link, if there is a reason. */
  objection(node: NodeId, certificate: X509Certificate): string | undefined;
  /** A node that could otherwise have had a link speaks another version of the protocol. */
  mismatched?(node: NodeId, reason: string): void;
  linked(node: NodeId, channel: Channel): void;
}

/** The node whose certificate, from this fleet's CA, the client showed. */
export function certifiedNode(socket: TLSSocket, ca: string): CertifiedNode | undefined {
  const certificate = certifiedPeer(socket, ca);
  const node = nodeInCertificate(certificate?.subject);
  return certificate && node !== undefined ? { node, certificate } : undefined;
}

/** For connections from now on. Node forgets whatever is not given again, the least version too. */
export function showCredentials(server: Server, credentials: Credentials): void {
  server.setSecureContext({ ...credentials, minVersion: LEAST_TLS });
}

function turnAway(socket: Socket, status: string, reason: string): void {
  socket.on("error", () => {}).once("finish", () => socket.destroy());
  socket.end(`HTTP/1.1 ${status}\r\nContent-Length: ${Buffer.byteLength(reason)}\r\n\r\n${reason}`);
}

/** The accepting end of links, on the collector and on aggregators. A refusal says why, in the log and to the client. */
export function createLinkServer(options: LinkServerOptions): Server {
  const server = createServer({
    ...options.credentials,
    minVersion: LEAST_TLS,
    requestCert: true,
    // A node that is joining has no certificate yet, so it is each link that is checked.
    rejectUnauthorized: false,
    handshakeTimeout: 15_000,
    requestTimeout: 15_000,
  });
  server.timeout = 15_000;
  const lobby = new Lobby("the agents' port", options.mostStrangers ?? MOST_STRANGERS, options.log);
  const ownListeners = server.listeners("connection") as ((socket: Socket) => void)[];
  server.removeAllListeners("connection").on("connection", (socket: Socket) => {
    const begin = (): void => ownListeners.forEach((listener) => listener.call(server, socket));
    if (options.pace) options.pace.arrive(socket, begin);
    else begin();
    lobby.enter(socket);
  });
  server.on("secureConnection", (socket) => options.pace?.passed(socket));
  const linkCounts = new Map<NodeId, number>();
  const count = (node: NodeId, step: number): number =>
    linkCounts.set(node, (linkCounts.get(node) ?? 0) + step).get(node)!;
  return server.on("upgrade", (request: IncomingMessage, stream: Duplex, head: Buffer) => {
    const socket = stream as TLSSocket;
    const refuse = (reason: string): void => {
      options.log.warn(`refused a link from ${socket.remoteAddress}: ${reason}`);
      turnAway(socket, "403 Forbidden", reason);
    };
    const certified = certifiedNode(socket, options.credentials.ca);
    if (!certified)
      return refuse(`it showed no valid certificate of this fleet (${String(socket.authorizationError ?? "none")})`);
    const { node, certificate } = certified;
    const objection = options.objection(node, certificate);
    if (objection) return refuse(objection);
    const mismatch = otherProtocol(request, options.self ?? "the collector");
    if (mismatch) options.mismatched?.(node, mismatch);
    if (request.url !== LINK_PATH) return refuse(mismatch ?? "it did not ask for a link");
    if (count(node, 0) >= MOST_LINKS_PER_NODE) return refuse(`node ${node} already has ${MOST_LINKS_PER_NODE} links`);
    if (request.headers.upgrade !== LINK_UPGRADE)
      return turnAway(socket, "400 Bad Request", `a link is an upgrade to ${LINK_UPGRADE}`);
    if (!socket.readable || !socket.writable) return void socket.destroy();
    lobby.leave(socket);
    count(node, 1);
    socket.on("close", () => count(node, -1)).unshift(head);
    socket.write(`HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ${LINK_UPGRADE}\r\n\r\n`);
    const refused = (reason: string): void => options.log.warn(`closed the link of node ${node}: ${reason}`);
    options.linked(node, new Channel(socket, options.mostMessageBytes, refused));
  });
}
