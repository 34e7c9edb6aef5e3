import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { TooMany } from "./allowance.ts";

/** 32 MiB and three passes: one of the settings that OWASP's password storage guide counts as equal. */
const COST = { N: 2 ** 15, r: 8, p: 3 };
const KEY_BYTES = 32;
const MOST_WAITING = 16;

/** The cost is stored with each hash, so that it can be raised. */
export type PasswordHash = typeof COST & { salt: string; key: string };

/** Runs one job at a time. */
class Lane {
  #last: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  run<Result>(job: () => Promise<Result>): Promise<Result> {
    if (this.#waiting >= MOST_WAITING) throw new TooMany("logins at once", 5000);
    this.#waiting++;
    const result = this.#last.then(job).finally(() => this.#waiting--);
    this.#last = result.catch(() => {});
    return result;
  }
}

function derive(password: string, { salt, N, r, p }: Omit<PasswordHash, "key">): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    // Keyboards differ in how they compose the same letters.
    scrypt(password.normalize("NFKC"), salt, KEY_BYTES, { N, r, p, maxmem: 256 * N * r }, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}

/** Hashes on Node's thread pool. Strangers share one thread, so a flood of logins delays neither users nor monitoring. */
export class Passwords {
  readonly #cost: typeof COST;
  readonly #strangers = new Lane();
  readonly #known = new Lane();

  constructor(N = COST.N) {
    this.#cost = { ...COST, N };
  }

  async hash(password: string): Promise<PasswordHash> {
    const recipe = { ...this.#cost, salt: randomBytes(16).toString("base64") };
    return { ...recipe, key: (await this.#known.run(() => derive(password, recipe))).toString("base64") };
  }

  /** Without a hash it does the same work, so that its time does not show whether a user exists. */
  async matches(password: string, hash: PasswordHash | undefined, isKnown: boolean): Promise<boolean> {
    const lane = isKnown ? this.#known : this.#strangers;
    const key = await lane.run(() => derive(password, hash ?? { ...this.#cost, salt: "" }));
    return hash !== undefined && timingSafeEqual(key, Buffer.from(hash.key, "base64"));
  }
}
