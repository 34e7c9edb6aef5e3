import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import type { Database } from "../storage/database.ts";
import { LOCAL, STRANGER, type Credential, type Credentials } from "./credentials.ts";
import type { PasswordHash } from "./passwords.ts";
import { scopesOf, type Role } from "./roles.ts";

const MOST_USERS = 1000;

export interface User {
  readonly name: string;
  role: Role;
  password: PasswordHash;
  /** Unix ms, like the one below. */
  readonly created: number;
  lastLogin: number | null;
}

/** The users. A change holds at once, ends what it should, and reaches the database at its next write. */
export class Users {
  readonly #database: Database;
  readonly #credentials: Credentials;
  readonly #byName = new Map<string, User>();

  constructor(database: Database, credentials: Credentials) {
    this.#database = database;
    this.#credentials = credentials;
    database.migrate("users", ["CREATE TABLE users (name TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT"]);
    for (const { name, json } of database.all<{ name: string; json: string }>("SELECT * FROM users")) {
      this.#byName.set(name, JSON.parse(json) as User);
    }
  }

  all(): User[] {
    return [...this.#byName.values()];
  }

  get(name: string): User | undefined {
    return this.#byName.get(name);
  }

  named(name: string): User {
    const user = this.#byName.get(name);
    if (user) return user;
    throw new Refusal(`no user is named "${name}"${suggest(name, [...this.#byName.keys()])}`);
  }

  hasAdmin(besides?: User): boolean {
    return this.all().some((user) => user.role === "admin" && user !== besides);
  }

  add(name: string, role: Role, password: PasswordHash): User {
    if (name === LOCAL || name === STRANGER || this.#byName.has(name)) {
      throw new Refusal(`the name "${name}" is taken; choose another`);
    }
    if (this.#byName.size >= MOST_USERS) throw new Refusal(`the limit is ${MOST_USERS} users; remove some`);
    const user = { name, role, password, created: Date.now(), lastLogin: null };
    this.#database.writeOrRefuse(() => this.#write(user));
    this.#byName.set(name, user);
    this.#noteAdmin(user);
    return user;
  }

  setRole(user: User, role: Role): void {
    user.role = role;
    this.#credentials.narrow(user.name, scopesOf(role));
    this.logOut(user);
    this.#noteAdmin(user);
    this.#store(user);
  }

  /** Whoever knew the old one also loses the standing of a known browser, except in the browser `spared`. */
  setPassword(user: User, password: PasswordHash, spared?: Credential): void {
    user.password = password;
    this.#credentials.revoke((each) => each.user === user.name && each.kind !== "token" && each !== spared);
    this.#store(user);
  }

  noteLogin(user: User): void {
    user.lastLogin = Date.now();
    this.#store(user);
  }

  logOut({ name }: User): void {
    this.#credentials.revoke(({ user, kind }) => user === name && (kind === "session" || kind === "link"));
  }

  remove(user: User): void {
    this.#byName.delete(user.name);
    this.#credentials.revoke((each) => each.user === user.name);
    this.#store(user);
  }

  /** The link that the collector printed at its start lies in a log, and the first admin leaves no use for it. */
  #noteAdmin(user: User): void {
    if (user.role !== "admin" || this.hasAdmin(user)) return;
    this.#credentials.revoke(({ kind, name }) => kind === "link" && name === LOCAL);
  }

  #store(user: User): void {
    this.#database.writeSoon(`user ${user.name}`, () => {
      if (this.#byName.has(user.name)) this.#write(user);
      else this.#database.run("DELETE FROM users WHERE name = ?", user.name);
    });
  }

  #write(user: User): void {
    this.#database.run("INSERT OR REPLACE INTO users VALUES (?, ?)", user.name, JSON.stringify(user));
  }
}
