import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { Slots } from "../slots.ts";
import { TooMany } from "./allowance.ts";

/** 32 MiB and three passes: one of the settings that OWASP's password storage guide counts as equal. */
const COST = { N: 2 ** 15, r: 8, p: 3 };
const KEY_BYTES = 32;
const MOST_WAITING = 16;

/** The cost is stored with each hash, so that it can be raised. */
export type PasswordHash = typeof COST & { salt: string; key: string };

function derive(password: string, { salt, N, r, p }: Omit<PasswordHash, "key">): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    // Keyboards differ in how they compose the same letters.
    scrypt(password.normalize("NFKC"), salt, KEY_BYTES, { N, r, p, maxmem: 256 * N * r }, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}

function deriveIn(lane: Slots, password: string, recipe: Omit<PasswordHash, "key">): Promise<Buffer> {
  if (lane.load >= MOST_WAITING) throw new TooMany("logins at once", 5000);
  return lane.run(() => derive(password, recipe));
}

/** Hashes on Node's thread pool. Strangers share one thread, so a flood of logins delays neither users nor monitoring. */
export class Passwords {
  readonly #cost: typeof COST;
  readonly #strangers = new Slots(1);
  readonly #known = new Slots(1);

  constructor(N = COST.N) {
    this.#cost = { ...COST, N };
  }

  async hash(password: string): Promise<PasswordHash> {
    const recipe = { ...this.#cost, salt: randomBytes(16).toString("base64") };
    return { ...recipe, key: (await deriveIn(this.#known, password, recipe)).toString("base64") };
  }

  /** Without a hash it does the same work, so that its time does not show whether a user exists. */
  async matches(password: string, hash: PasswordHash | undefined, isKnown: boolean): Promise<boolean> {
    const lane = isKnown ? this.#known : this.#strangers;
    const key = await deriveIn(lane, password, hash ?? { ...this.#cost, salt: "" });
    return hash !== undefined && timingSafeEqual(key, Buffer.from(hash.key, "base64"));
  }
}
