import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { HTTPException } from "hono/http-exception";
import { clientAddress } from "./client-address.ts";
import { usesTls, type ViewConfig } from "./config.ts";
import type { Cookies } from "./cookies.ts";
import { actorOf, STRANGER, type Credentials } from "./credentials.ts";
import { bareHost } from "./loopback.ts";
import type { Scope } from "./roles.ts";
import type { Caller } from "./routes.ts";

/** The page's half of a session's secret. A browser sets no header on a WebSocket but its list of subprotocols. */
function sessionKey({ headers }: IncomingMessage): string {
  const offered = /(?:^|[ ,])key\.([\w-]+)/.exec(headers["sec-websocket-protocol"] ?? "")?.[1];
  return String(headers["wakeherd-key"] ?? offered ?? "");
}

/** Finds out who is at the view's listener, for requests and WebSockets alike. */
export class Doorman {
  readonly #credentials: Credentials;
  readonly #cookies: Cookies;
  readonly #addressOf: (request: IncomingMessage) => string;
  readonly #scheme: string;
  readonly #publicUrl: URL | undefined;
  readonly #isCertified: (host: string) => boolean;

  constructor(credentials: Credentials, cookies: Cookies, config: ViewConfig, isCertified: (host: string) => boolean) {
    this.#credentials = credentials;
    this.#cookies = cookies;
    this.#addressOf = clientAddress(config);
    this.#scheme = usesTls(config) ? "https" : "http";
    this.#publicUrl = config.url ? new URL(config.url) : undefined;
    this.#isCertified = isCertified;
  }

  /** Turns away other sites' pages, also one that has pointed its own DNS name at this address. */
  checkSite({ headers: { host, origin } }: IncomingMessage): void {
    const asked = URL.parse(`${this.#scheme}://${host ?? ""}`);
    if (!asked || !this.#isOwn(asked)) {
      const message = `this collector is not called "${host}"; if it should be, set "url" under "view" in its config`;
      throw new HTTPException(403, { message });
    }
    if (origin !== undefined && origin !== asked.origin && origin !== this.#publicUrl?.origin) {
      const message = `pages of ${origin} may not use this collector; if that is its proxy, set "url" under "view"`;
      throw new HTTPException(403, { message });
    }
  }

  /** A request with no valid session or API token comes from a stranger, who may do nothing. */
  callerOf(request: IncomingMessage): Caller {
    const { authorization = "", cookie } = request.headers;
    const bearer = /^bearer +(\S+)$/i.exec(authorization)?.[1] ?? "";
    const session = `${this.#cookies.read(cookie, "session")} ${sessionKey(request)}`;
    // A proxy in front may add a bearer token of its own to a browser's requests.
    const credential = this.#credentials.use("session", session) ?? this.#credentials.use("token", bearer);
    const address = this.#addressOf(request);
    if (!credential) return { actor: STRANGER, address, may: () => false };
    const may = (scope: Scope): boolean => this.#credentials.isValid(credential) && credential.scopes.includes(scope);
    return { actor: actorOf(credential), address, credential, may };
  }

  /** Any port will do, for the sake of SSH tunnels, and any IP address, since no DNS can move one. */
  #isOwn(url: URL): boolean {
    const host = bareHost(url);
    const named = host === "localhost" || url.hostname === this.#publicUrl?.hostname;
    return named || isIP(host) !== 0 || this.#isCertified(host);
  }
}
