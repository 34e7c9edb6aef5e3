import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import type { Log } from "../../shared/log.ts";
import { codeOf, messageOf } from "../../shared/refusal.ts";
import { eachHour } from "../identity/lifetime.ts";
import { certifies, type KeyPair } from "./certificate.ts";
import { viewUrl, type ViewConfig } from "./config.ts";

const RETRY_MS = 1000;
const limits = { headersTimeout: 20_000, requestTimeout: 60_000 };

/** The view's port. Monitoring does not depend on it, so one that cannot be had is reported and tried again. */
export class ViewListener {
  readonly server: Server;
  /** Set while it listens. */
  url: string | undefined;
  /** Why it does not. */
  fault = "the view is starting";
  readonly #config: ViewConfig;
  readonly #log: Log;
  readonly #sockets = new Set<Socket>();
  #certificate: X509Certificate | undefined;
  #retry: NodeJS.Timeout | undefined;
  #renewal: NodeJS.Timeout | undefined;

  /** With `tls` it speaks HTTPS, and calls `renew` every hour. */
  constructor(config: ViewConfig, log: Log, tls?: { pair: KeyPair; renew(): KeyPair }) {
    this.#config = config;
    this.#log = log;
    this.server = tls ? this.#tlsServer(tls.pair, () => tls.renew()) : createServer(limits);
    this.server.on("connection", (socket) => {
      this.#sockets.add(socket.on("close", () => this.#sockets.delete(socket)));
    });
    this.server.on("error", (error) => this.#failed(error));
    this.server.on("listening", () => {
      this.url = viewUrl(config, (this.server.address() as AddressInfo).port);
      if (this.#retry) log.info(`the live view is now at ${this.url}; \`wakeherd login\` prints a link to it`);
    });
  }

  /** Resolves after the first try, whatever came of it. */
  async listen(): Promise<void> {
    await once(this.server.listen(this.#config.listen), "listening").catch(() => {});
  }

  isCertified(host: string): boolean {
    return this.#certificate !== undefined && certifies(this.#certificate, host);
  }

  async close(): Promise<void> {
    clearTimeout(this.#retry);
    clearInterval(this.#renewal);
    const closed = new Promise((resolve) => this.server.close(resolve));
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }

  #tlsServer(first: KeyPair, renew: () => KeyPair): Server {
    const server = createTlsServer({ ...limits, ...first, handshakeTimeout: limits.headersTimeout });
    this.#certificate = new X509Certificate(first.cert);
    this.#renewal = eachHour(() => {
      try {
        const pair = renew();
        server.setSecureContext(pair);
        this.#certificate = new X509Certificate(pair.cert);
      } catch (error) {
        this.#log.warn(`${messageOf(error)}; the last certificate stays in use`);
      }
    });
    return server;
  }

  #failed(error: Error): void {
    if (this.server.listening) return this.#log.warn(`the live view lost a connection: ${error.message}`);
    const { host, port } = this.#config.listen;
    const cause = codeOf(error) === "EADDRINUSE" ? "another program has that port" : error.message;
    const fault = `the live view cannot listen on ${host} port ${port}: ${cause}; free it, or set "listen" under "view" in the config`;
    if (fault !== this.fault)
      this.#log.error(`${fault}. Monitoring and local commands go on, and the view keeps trying`);
    this.fault = fault;
    this.#retry = setTimeout(() => this.server.listen(this.#config.listen), RETRY_MS);
  }
}
