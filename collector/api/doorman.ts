import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { HTTPException } from "hono/http-exception";
import { parse as parseCookies } from "hono/utils/cookie";
import type { Access, Credential } from "./access.ts";
import { usesTls, type ViewConfig } from "./config.ts";
import { bareHost } from "./loopback.ts";

/** Decides who gets in on the view's listener, for requests and WebSockets alike. It refuses with an `HTTPException`. */
export class Doorman {
  readonly #access: Access;
  readonly #scheme: string;
  readonly #publicUrl: URL | undefined;
  readonly #isCertified: (host: string) => boolean;

  constructor(access: Access, config: ViewConfig, isCertified: (host: string) => boolean) {
    this.#access = access;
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

  /** The request's session or API token. `key` is the page's half of a session's secret. */
  find({ headers }: IncomingMessage, key: string | undefined): Credential | undefined {
    const bearer = /^bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
    const { cookieName } = this.#access;
    const cookie = parseCookies(headers.cookie ?? "", cookieName)[cookieName];
    // A proxy in front may add a bearer token of its own to a browser's requests.
    return this.#access.session(cookie ?? "", key ?? "") ?? this.#access.token(bearer ?? "");
  }

  identify(request: IncomingMessage, key: string | undefined): Credential {
    const credential = this.find(request, key);
    if (credential) return credential;
    const message = request.headers.authorization
      ? "the API token is wrong, expired or revoked; `wakeherd api-token create NAME` on the collector's host makes one"
      : "log in with a link from `wakeherd login`, or send an API token";
    throw new HTTPException(401, { message });
  }

  /** Any port will do, for the sake of SSH tunnels, and any IP address, since no DNS can move one. */
  #isOwn(url: URL): boolean {
    const host = bareHost(url);
    const named = host === "localhost" || url.hostname === this.#publicUrl?.hostname;
    return named || isIP(host) !== 0 || this.#isCertified(host);
  }
}
