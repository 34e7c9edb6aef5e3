import { randomBytes } from "node:crypto";
import { Refusal } from "../../shared/refusal.ts";
import { hashOf } from "../identity/secret-hash.ts";
import type { Database } from "../storage/database.ts";
import { SCOPE_NAMES, type Scope } from "./roles.ts";

export const LINK_LIFE_MS = 60 * 60_000;
export const SESSION_LIFE_MS = 30 * 86_400_000;
export const BROWSER_LIFE_MS = 365 * 86_400_000;
/** Of each kind, for each holder, so that nobody can crowd out anybody else. */
export const MOST_HELD = 200;
const USE_PRECISION_MS = 60_000;

/** The actors that are no user: the collector's own host, and whoever has not logged in. */
export const LOCAL = "local";
export const STRANGER = "stranger";

/** Whose a credential is, and what it allows. */
export interface Grant {
  /** A user's or a token's name. What a token asked for carries the token's, and a link from the host `local`. */
  readonly name: string;
  /** The user who answers for it. `null` is the collector's host. */
  readonly user: string | null;
  /** The hash of the API token that it was made with, and ends with. */
  readonly parent: string | null;
  scopes: readonly Scope[];
}

/** A right to use the API. Only the hash of its secret is kept. */
export interface Credential extends Grant {
  readonly hash: string;
  /** `browser` opens nothing. It marks a browser in which the user has logged in before. */
  readonly kind: "link" | "session" | "token" | "browser";
  /** Unix ms, like the two below. */
  readonly created: number;
  readonly expires: number | null;
  used: number | null;
}

/** Secrets are 192 random bits, so a fast hash leaves nothing to guess. */
const newSecret = (): string => randomBytes(24).toString("base64url");

/** Login links, browser sessions and API tokens. They are checked in memory, so logging in works on a full disk. */
export class Credentials {
  readonly #database: Database;
  readonly #now: () => number;
  readonly #byHash = new Map<string, Credential>();

  constructor(database: Database, now: () => number = Date.now) {
    this.#database = database;
    this.#now = now;
    database.migrate("credentials", ["CREATE TABLE credentials (hash TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT"]);
    for (const { json } of database.all<{ json: string }>("SELECT json FROM credentials ORDER BY rowid")) {
      const credential = JSON.parse(json) as Credential;
      this.#byHash.set(credential.hash, credential);
    }
  }

  /** Links are never stored, so that no crash can bring a used one back. */
  createLink(token?: Credential): string {
    const grant = token
      ? { ...token, parent: token.hash }
      : { name: LOCAL, user: null, parent: null, scopes: SCOPE_NAMES };
    const secret = newSecret();
    this.#admit(this.#new("link", grant, secret, LINK_LIFE_MS));
    return secret;
  }

  /**
   * A session's secret has two halves: a cookie, which no script can read, and a key in the page's own storage,
   * which neither another site nor a server on another port of the same host ever receives.
   */
  createSession(grant: Grant): { cookie: string; key: string; session: Credential } {
    const [cookie, key] = [newSecret(), newSecret()];
    return { cookie, key, session: this.#admit(this.#new("session", grant, `${cookie} ${key}`, SESSION_LIFE_MS)) };
  }

  markBrowser(user: string): string {
    const secret = newSecret();
    this.#admit(this.#new("browser", { name: user, user, parent: null, scopes: [] }, secret, BROWSER_LIFE_MS));
    return secret;
  }

  createToken(grant: Grant, lifeMs = Infinity): { secret: string; token: Credential } {
    const tokens = this.all("token");
    if (grant.name === LOCAL || tokens.some(({ name }) => name === grant.name)) {
      throw new Refusal(`the name "${grant.name}" is taken; choose another, or revoke the API token that has it`);
    }
    if (tokens.filter(({ user }) => user === grant.user).length >= MOST_HELD) {
      throw new Refusal(`the limit is ${MOST_HELD} API tokens for each owner; revoke some`);
    }
    const secret = `wha_${newSecret()}`;
    const token = this.#new("token", grant, secret, lifeMs);
    this.#database.writeOrRefuse(() => this.#write(token));
    this.#byHash.set(token.hash, token);
    return { secret, token };
  }

  /** The valid credential that has this secret. A link is used up by that. */
  use(kind: Credential["kind"], secret: string): Credential | undefined {
    const credential = this.#byHash.get(hashOf(secret));
    if (credential?.kind !== kind || !this.isValid(credential)) return undefined;
    if (kind === "link") this.#byHash.delete(credential.hash);
    else if (this.#now() - (credential.used ?? 0) >= USE_PRECISION_MS) {
      credential.used = this.#now();
      this.#store(credential);
    }
    return credential;
  }

  /** Ends those that match at once, and all that was made with them. The database follows at its next write. */
  revoke(matches: (credential: Credential) => boolean): Credential[] {
    const ended = new Map<string | null, Credential>();
    // The map is in order of making, so a parent comes before its children.
    for (const credential of this.#byHash.values()) {
      if (!matches(credential) && !ended.has(credential.parent)) continue;
      ended.set(credential.hash, credential);
      this.#byHash.delete(credential.hash);
      this.#store(credential);
    }
    return [...ended.values()];
  }

  /** Takes from a user's API tokens all but these scopes, for good. */
  narrow(user: string, scopes: readonly Scope[]): void {
    for (const token of this.all("token").filter((each) => each.user === user)) {
      token.scopes = token.scopes.filter((scope) => scopes.includes(scope));
      this.#store(token);
    }
  }

  all(kind: Credential["kind"]): Credential[] {
    return [...this.#byHash.values()].filter((credential) => credential.kind === kind);
  }

  isValid({ hash, expires }: Credential): boolean {
    return this.#byHash.has(hash) && this.#now() < (expires ?? Infinity);
  }

  #new(kind: Credential["kind"], { name, user, parent, scopes }: Grant, secret: string, lifeMs: number): Credential {
    const created = this.#now();
    const end = Math.min(created + lifeMs, this.#byHash.get(parent ?? "")?.expires ?? Infinity);
    const expires = end === Infinity ? null : end;
    return { hash: hashOf(secret), kind, name, user, parent, scopes, created, expires, used: null };
  }

  /** Expired ones of its kind, and its holder's oldest beyond the limit, make room. */
  #admit(credential: Credential): Credential {
    const { kind, user, parent } = credential;
    const held = this.all(kind).filter((other) => other.user === user && other.parent === parent);
    const oldest = held.at(-MOST_HELD);
    this.revoke((other) => other === oldest || (other.kind === kind && !this.isValid(other)));
    this.#byHash.set(credential.hash, credential);
    this.#store(credential);
    return credential;
  }

  #store(credential: Credential): void {
    const { kind, hash } = credential;
    if (kind === "link") return;
    this.#database.writeSoon(`credential ${hash}`, () => {
      if (this.#byHash.has(hash)) this.#write(credential);
      else this.#database.run("DELETE FROM credentials WHERE hash = ?", hash);
    });
  }

  /** An update keeps the row's place in the order of making. */
  #write(credential: Credential): void {
    const sql = "INSERT INTO credentials VALUES (?, ?) ON CONFLICT DO UPDATE SET json = excluded.json";
    this.#database.run(sql, credential.hash, JSON.stringify(credential));
  }
}

/** Who its requests are recorded as: `ada`, `token:backup`, `token:ci of ada`, or `browser:local` after a link. */
export function actorOf({ kind, name, user, parent }: Credential): string {
  if (kind !== "token" && user !== null && parent === null) return user;
  return `${kind === "token" ? "token" : "browser"}:${name}${user === null ? "" : ` of ${user}`}`;
}
