import { randomBytes } from "node:crypto";
import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import type { Database } from "../storage/database.ts";
import { hashOf } from "../identity/secret-hash.ts";

export const LINK_LIFE_MS = 60 * 60_000;
export const SESSION_LIFE_MS = 30 * 86_400_000;
const MOST_OF_A_KIND = 1000;
const USE_PRECISION_MS = 60_000;

/** A right to use the API. Only the hash of its secret is kept. */
export interface Credential {
  readonly hash: string;
  readonly kind: "link" | "session" | "token";
  /** A token's name. A link or session carries the name of the token that asked for it, or `local`. */
  readonly name: string;
  /** Unix ms, like the two below. */
  readonly created: number;
  readonly expires: number | null;
  used: number | null;
}

export const LOCAL = "local";

/** Secrets are 192 random bits, so a fast hash leaves nothing to guess. */
const newSecret = (): string => randomBytes(24).toString("base64url");

/** Login links, browser sessions and API tokens. They are checked in memory, so logging in works on a full disk. */
export class Access {
  /** Browsers share cookies between the ports of a host, so each collector names its own differently. */
  readonly cookieName: string;
  readonly #database: Database;
  readonly #now: () => number;
  readonly #byHash = new Map<string, Credential>();

  constructor(database: Database, now: () => number = Date.now) {
    this.#database = database;
    this.#now = now;
    database.migrate("access", [
      `CREATE TABLE credentials (
         hash TEXT PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL,
         created INTEGER NOT NULL, expires INTEGER, used INTEGER
       ) STRICT;
       CREATE TABLE view_cookie (name TEXT NOT NULL) STRICT;
       INSERT INTO view_cookie VALUES ('wakeherd-' || lower(hex(randomblob(6))));`,
    ]);
    this.cookieName = database.get<{ name: string }>("SELECT name FROM view_cookie")!.name;
    for (const row of database.all<Credential>("SELECT * FROM credentials ORDER BY created")) {
      this.#byHash.set(row.hash, row);
    }
  }

  /** Links are never stored, so that no crash can bring a used one back. */
  createLink(askedBy: string): string {
    const secret = newSecret();
    this.#admit(this.#credential("link", askedBy, secret, LINK_LIFE_MS));
    return secret;
  }

  /**
   * Uses up a link. The session's secret has two halves: a cookie, which no script can read, and a key in the page's
   * own storage, which neither another site nor a server on another port of the same host ever receives.
   */
  logIn(linkSecret: string): { cookie: string; key: string } | undefined {
    const link = this.#find("link", linkSecret);
    if (!link) return undefined;
    this.#byHash.delete(link.hash);
    const halves = { cookie: newSecret(), key: newSecret() };
    const session = this.#credential("session", link.name, `${halves.cookie} ${halves.key}`, SESSION_LIFE_MS);
    this.#admit(session);
    this.#database.writeSoon(`credential ${session.hash}`, () => this.#store(session));
    this.#database.flush();
    return halves;
  }

  session(cookie: string, key: string): Credential | undefined {
    return this.#find("session", `${cookie} ${key}`);
  }

  createToken(name: string, lifeMs?: number): string {
    const tokens = this.all("token");
    if (name === LOCAL || tokens.some((token) => token.name === name)) {
      throw new Refusal(`the name "${name}" is taken; choose another, or revoke the API token that has it`);
    }
    if (tokens.length >= MOST_OF_A_KIND) throw new Refusal(`the limit is ${MOST_OF_A_KIND} API tokens; revoke some`);
    const secret = `wha_${newSecret()}`;
    const token = this.#credential("token", name, secret, lifeMs);
    this.#database.writeOrRefuse(() => this.#store(token));
    this.#byHash.set(token.hash, token);
    return secret;
  }

  token(secret: string): Credential | undefined {
    const token = this.#find("token", secret);
    if (token && this.#now() - (token.used ?? 0) >= USE_PRECISION_MS) {
      token.used = this.#now();
      this.#database.writeSoon(`credential ${token.hash}`, () => this.#store(token));
    }
    return token;
  }

  /** Also ends the links and sessions that were made with it. */
  revokeToken(name: string): void {
    const names = this.all("token").map((token) => token.name);
    if (!names.includes(name)) throw new Refusal(`no API token is named "${name}"${suggest(name, names)}`);
    this.revoke([...this.#byHash.values()].filter((credential) => credential.name === name));
  }

  /** Takes effect at once, also on a full disk, and then says that a restart would undo it. */
  revoke(credentials: readonly Credential[]): void {
    for (const credential of credentials) this.#forget(credential);
    if (this.#database.flush()) return;
    throw new Refusal(`revoked, but a restart undoes that until the database can be written: ${this.#database.fault}`);
  }

  all(kind: Credential["kind"]): Credential[] {
    return [...this.#byHash.values()].filter((credential) => credential.kind === kind);
  }

  isValid({ hash, expires }: Credential): boolean {
    return this.#byHash.has(hash) && this.#now() < (expires ?? Infinity);
  }

  #find(kind: Credential["kind"], secret: string): Credential | undefined {
    const credential = this.#byHash.get(hashOf(secret));
    return credential?.kind === kind && this.isValid(credential) ? credential : undefined;
  }

  #credential(kind: Credential["kind"], name: string, secret: string, lifeMs = Infinity): Credential {
    const created = this.#now();
    // What a token asks for does not outlive it.
    const parent = kind === "token" ? undefined : this.all("token").find((token) => token.name === name);
    const expires = Math.min(created + lifeMs, parent?.expires ?? Infinity);
    return { hash: hashOf(secret), kind, name, created, expires: expires === Infinity ? null : expires, used: null };
  }

  /** Expired links and sessions, and the oldest beyond the limit, make room. */
  #admit(credential: Credential): void {
    for (const [age, other] of this.all(credential.kind).reverse().entries()) {
      if (age + 1 >= MOST_OF_A_KIND || !this.isValid(other)) this.#forget(other);
    }
    this.#byHash.set(credential.hash, credential);
  }

  #store({ hash, kind, name, created, expires, used }: Credential): void {
    const sql = "INSERT OR REPLACE INTO credentials VALUES (?, ?, ?, ?, ?, ?)";
    this.#database.run(sql, hash, kind, name, created, expires, used);
  }

  #forget({ hash, kind }: Credential): void {
    this.#byHash.delete(hash);
    if (kind === "link") return;
    this.#database.writeSoon(`credential ${hash}`, () => {
      this.#database.run("DELETE FROM credentials WHERE hash = ?", hash);
    });
  }
}

/** Who a credential's requests are recorded as, such as `token:backup` or `browser:local`. */
export function actorOf({ kind, name }: Credential): string {
  return `${kind === "token" ? "token" : "browser"}:${name}`;
}
