import { request } from "node:https";
import { createSecureContext, type SecureContext, type TLSSocket } from "node:tls";
import { Channel } from "../../shared/net/channel.ts";
import type { NodeId } from "../../shared/node.ts";
import { messageOf } from "../../shared/refusal.ts";
import { VERSION, VERSION_HEADER } from "../../shared/version.ts";
import { LINK_PATH, LINK_UPGRADE, MOST_MESSAGE_BYTES } from "../../shared/wire/protocol.ts";
import type { Identity } from "../identity.ts";
import { connectTo, fromAddress, whenCertified } from "./connect.ts";
import { bodyText } from "./exchange.ts";

/** A dead address is given up sooner than a busy peer, which has at least accepted the connection. */
const CONNECT_MS = 2000;
const FIRST_MESSAGE_MS = 10_000;
const FINISH_MS = 1000;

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
    let socket: TLSSocket | undefined;
    let channel: Channel | undefined;
    let wanted = true;
    const attempt = (host: string | undefined): void => {
      if (host === undefined) return listener.closed(failures.join("; ") || "it has no address");
      let reason: string | undefined;
      let opened = false;
      const place = { host, port, ...fromAddress(this.#address) };
      const secure = (socket = connectTo(party, this.#identity.ca, { ...place, secureContext: this.#context() }));
      const giveUp = (why: string): void => {
        reason ??= why;
        secure.destroy();
      };
      const timers = [
        setTimeout(giveUp, FIRST_MESSAGE_MS, "no answer"),
        setTimeout(() => secure.connecting && giveUp("no answer"), CONNECT_MS),
      ];
      const message = (bytes: Buffer): void => {
        if (!opened) timers.forEach(clearTimeout);
        opened = true;
        if (wanted) listener.message(bytes);
      };
      secure.on("error", (error: Error) => channel ?? giveUp(messageOf(error)));
      secure.on("close", () => {
        timers.forEach(clearTimeout);
        channel = undefined;
        if (!wanted) return;
        reason ??= "the connection closed";
        if (opened) return listener.closed(reason);
        attempt(hosts[failures.push(`${host}: ${reason}`)]);
      });
      const headers = { connection: "Upgrade", upgrade: LINK_UPGRADE, [VERSION_HEADER]: VERSION };
      const asking = request({ host, port, path: LINK_PATH, headers, createConnection: () => secure });
      whenCertified(secure, () => asking.end());
      asking.on("error", (error) => giveUp(messageOf(error)));
      asking.on("response", (response) => void bodyText(response).then(giveUp, () => giveUp("refused")));
      asking.on("upgrade", (_, __, head) => {
        secure.unshift(head);
        channel = new Channel(secure, MOST_MESSAGE_BYTES, giveUp);
        channel.listen({ message, closed() {} });
      });
    };
    queueMicrotask(() => wanted && attempt(hosts[0]));

    return {
      send: (bytes) => channel?.send(bytes),
      get unsentBytes() {
        return channel?.unsentBytes ?? 0;
      },
      close() {
        wanted = false;
        socket?.destroy();
      },
      async finish() {
        wanted = false;
        if (!channel) return void socket?.destroy();
        channel.finish(FINISH_MS);
        await new Promise((resolve) => socket!.once("close", resolve));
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
