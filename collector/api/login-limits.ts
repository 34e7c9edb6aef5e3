import { Allowance, TooMany } from "./allowance.ts";
import { networkOf } from "./client-address.ts";
import type { Caller } from "./routes.ts";

export interface Attempt {
  /** As it was typed. The limits never learn whether such a user exists, so they cannot tell anybody. */
  name: string;
  address: string;
  /** Names a browser in which this user has logged in before, or their session. */
  known?: string;
}

/** How fast passwords may be guessed. Strangers never use up the tries of a browser that the user has had before. */
export class LoginLimits {
  readonly #now: () => number;
  readonly #known = new Allowance(10, 60_000);
  /** Slower than `#name`, so that one address cannot use up a name's tries for the others. */
  readonly #pair = new Allowance(5, 60_000);
  readonly #address = new Allowance(30, 20_000);
  readonly #name = new Allowance(30, 20_000);
  readonly #changes = new Allowance(60, 10_000);

  constructor(now = (): number => performance.now()) {
    this.#now = now;
  }

  /** Counts a try before it is checked, so that tries side by side gain nothing. Call the result if it was no failure. */
  admit({ name, address, known }: Attempt): () => void {
    const network = networkOf(address);
    const charges: [Allowance, string][] = known
      ? [[this.#known, known]]
      : [
          [this.#pair, `${network} ${name}`],
          [this.#address, network],
          [this.#name, name],
        ];
    const now = this.#now();
    const waitMs = Math.max(...charges.map(([allowance, key]) => allowance.waitMs(key, now)));
    if (waitMs > 0) throw new TooMany("wrong passwords", waitMs);
    for (const [allowance, key] of charges) allowance.spend(key, now);
    return () => charges.forEach(([allowance, key]) => allowance.spend(key, this.#now(), -1));
  }

  /** Each login and new token is an event, and a viewer must not be able to flush the event log with them. */
  admitChange(holder: string): void {
    const waitMs = this.#changes.take(holder, this.#now());
    if (waitMs > 0) throw new TooMany("logins and new tokens", waitMs);
  }

  /** The same for whoever is asking, unless that is an admin. */
  admitChangeBy({ may, credential, actor }: Caller): void {
    if (!may("access")) this.admitChange(credential?.user ?? actor);
  }
}
