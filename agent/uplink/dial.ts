import { createSecureContext, type SecureContext } from "node:tls";
import { WebSocket, type ClientOptions } from "ws";
import { hostAndPort } from "../../shared/net/interfaces.ts";
import type { NodeId } from "../../shared/node.ts";
import { messageOf } from "../../shared/refusal.ts";
import { VERSION, VERSION_HEADER } from "../../shared/version.ts";
import { LINK_PATH, MOST_MESSAGE_BYTES } from "../../shared/wire/protocol.ts";
import type { Identity } from "../identity.ts";
import { connectTo, fromAddress, whenCertified } from "./connect.ts";
import { bodyText } from "./exchange.ts";

/** A dead address is given up sooner than a busy peer, which has at least accepted the connection. */
const CONNECT_MS = 2000;
const FIRST_MESSAGE_MS = 10_000;

export interface LinkListener {
  message(bytes: Buffer): void;
  /** Not called after `Link.close`. */
  closed(reason: string): void;
}

export interface Link {
  send(bytes: Uint8Array): void;
  /** How much the far end has not taken yet. */
  readonly unsentBytes: number;
  close(): void;
  /** Closes once all that was sent has gone out. */
  finish(): Promise<void>;
}

/** Opens links with mutual TLS. The far end must show the certificate of the party that was asked for. */
export class Dialer {
  readonly #identity: Identity;
  readonly #address: string | undefined;
  #made: { cert: string; context: SecureContext } | undefined;

  constructor(identity: Identity, address: string | undefined) {
    this.#identity = identity;
    this.#address = address;
  }

  /** Tries each host in turn until one sends a message. */
  dial(party: NodeId, hosts: readonly string[], port: number, listener: LinkListener): Link {
    const failures: string[] = [];
    let socket: WebSocket | undefined;
    let wanted = true;
    const attempt = (host: string | undefined): void => {
      if (host === undefined) return listener.closed(failures.join("; ") || "it has no address");
      let reason = "the connection closed";
      let opened = false;
      const giveUp = (why: string): void => {
        reason = why;
        current.terminate();
      };
      const timers = [setTimeout(giveUp, FIRST_MESSAGE_MS, "no answer")];
      const place = { host, port, ...fromAddress(this.#address) };
      const secure = connectTo(party, this.#identity.ca, { ...place, secureContext: this.#context() });
      timers.push(setTimeout(() => secure.connecting && giveUp("no answer"), CONNECT_MS));
      const current = new WebSocket(`wss://${hostAndPort(host, port)}${LINK_PATH}`, {
        createConnection: () => secure,
        headers: { [VERSION_HEADER]: VERSION },
        maxPayload: MOST_MESSAGE_BYTES,
        perMessageDeflate: false,
        // Masks guard plain-text proxies against browsers. Under TLS a mask of zeros is as good, and saves a copy.
        generateMask: (mask) => void mask.fill(0),
        finishRequest: (request) => whenCertified(secure, () => request.end()),
      } as ClientOptions);
      socket = current;
      current.on("unexpected-response", (_, response) => void bodyText(response).then(giveUp, () => giveUp("refused")));
      current.on("error", (error) => {
        if (reason === "the connection closed") reason = messageOf(error);
      });
      current.on("message", (bytes: Buffer) => {
        if (!opened) timers.forEach(clearTimeout);
        opened = true;
        if (wanted) listener.message(bytes);
      });
      current.on("close", () => {
        timers.forEach(clearTimeout);
        if (!wanted) return;
        if (opened) return listener.closed(reason);
        attempt(hosts[failures.push(`${host}: ${reason}`)]);
      });
    };
    queueMicrotask(() => wanted && attempt(hosts[0]));

    return {
      send(bytes) {
        if (socket?.readyState === WebSocket.OPEN) socket.send(bytes);
      },
      get unsentBytes() {
        return socket?.bufferedAmount ?? 0;
      },
      close() {
        wanted = false;
        socket?.terminate();
      },
      finish() {
        wanted = false;
        if (socket?.readyState !== WebSocket.OPEN) return Promise.resolve(socket?.terminate());
        const closing = socket;
        const timer = setTimeout(() => closing.terminate(), 1000);
        closing.close();
        return new Promise((resolve) => closing.once("close", () => resolve(clearTimeout(timer))));
      },
    };
  }

  /** With the certificate that the node has now. */
  #context(): SecureContext {
    const { ca, certificate: cert, privateKey: key } = this.#identity;
    if (this.#made?.cert !== cert) {
      this.#made = { cert, context: createSecureContext({ ca, cert, key, minVersion: "TLSv1.3" }) };
    }
    return this.#made.context;
  }
}
