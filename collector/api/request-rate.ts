import { Allowance, TooMany } from "./allowance.ts";
import { networkOf } from "./client-address.ts";
import type { Caller } from "./routes.ts";

const MOST_AT_ONCE = 1000;
const MOST_A_SECOND = 100;

/** Keeps a script that loops from taking the collector's time. Each token, user and stranger's address counts alone. */
export class RequestRate {
  readonly #allowance = new Allowance(MOST_AT_ONCE, 1000 / MOST_A_SECOND);

  admit({ credential, actor, address }: Caller): void {
    const waitMs = this.#allowance.take(credential ? `actor ${actor}` : networkOf(address), performance.now());
    if (waitMs > 0) throw new TooMany(`requests: the limit is ${MOST_A_SECOND} a second`, waitMs);
  }
}
