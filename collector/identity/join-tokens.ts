import { randomBytes } from "node:crypto";
import { z } from "zod";
import { Refusal } from "../../shared/refusal.ts";
import { iso } from "../../shared/time-text.ts";
import type { Database } from "../storage/database.ts";
import { hashOf } from "./secret-hash.ts";

interface TokenRow {
  id: number;
  created: number;
  expires: number;
  revoked: number;
  uses: number;
}

export const joinTokenShape = z.object({
  id: z.string(),
  created: z.iso.datetime(),
  expires: z.iso.datetime(),
  state: z.enum(["valid", "expired", "revoked"]),
  uses: z.int(),
});
export type TokenJson = z.infer<typeof joinTokenShape>;

function tokenJson({ id, created, expires, revoked, uses }: TokenRow): TokenJson {
  const state = revoked ? "revoked" : Date.now() >= expires ? "expired" : "valid";
  return { id: String(id), created: iso(created), expires: iso(expires), state, uses };
}

/** The secrets that let a machine join. Only their hashes are stored. */
export class JoinTokens {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("join tokens", [
      `CREATE TABLE join_tokens (
         id INTEGER PRIMARY KEY, hash TEXT NOT NULL UNIQUE, created INTEGER NOT NULL, expires INTEGER NOT NULL,
         revoked INTEGER NOT NULL DEFAULT 0, uses INTEGER NOT NULL DEFAULT 0
       ) STRICT`,
    ]);
  }

  create(lifeMs: number): TokenJson & { secret: string } {
    const secret = randomBytes(24).toString("base64url");
    const now = Date.now();
    this.#database.writeOrRefuse(() => {
      this.#database.run(
        "INSERT INTO join_tokens (hash, created, expires) VALUES (?, ?, ?)",
        hashOf(secret),
        now,
        now + lifeMs,
      );
    });
    return { ...this.#find(secret)!, secret };
  }

  list(): TokenJson[] {
    this.#database.flush();
    return this.#database.all<TokenRow>("SELECT * FROM join_tokens ORDER BY id").map(tokenJson);
  }

  /** `which` is a token's id or its secret. */
  revoke(which: string): TokenJson {
    const token = this.#find(which) ?? this.list().find(({ id }) => id === which);
    if (!token) throw new Refusal("there is no such join token; `wakeherd token list` shows their ids");
    this.#database.writeOrRefuse(() =>
      this.#database.run("UPDATE join_tokens SET revoked = 1 WHERE id = ?", Number(token.id)),
    );
    return { ...token, state: "revoked" };
  }

  /** The token's id, if it lets a machine join now. */
  check(secret: string): string {
    const token = this.#find(secret);
    const remedy = "make another with `wakeherd token create`";
    if (!token) throw new Refusal(`the join token is wrong; ${remedy}`);
    if (token.state === "revoked") throw new Refusal(`join token ${token.id} was revoked; ${remedy}`);
    if (token.state === "expired") throw new Refusal(`join token ${token.id} expired at ${token.expires}; ${remedy}`);
    return token.id;
  }

  /** Call it inside a write. */
  countUse(id: string): void {
    this.#database.run("UPDATE join_tokens SET uses = uses + 1 WHERE id = ?", Number(id));
  }

  #find(secret: string): TokenJson | undefined {
    const row = this.#database.get<TokenRow>("SELECT * FROM join_tokens WHERE hash = ?", hashOf(secret));
    return row && tokenJson(row);
  }
}
