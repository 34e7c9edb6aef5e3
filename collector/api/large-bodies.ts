import { TooMany } from "./allowance.ts";
import type { Caller } from "./routes.ts";

const SMALL_BYTES = 64 * 1024;
const MOST_AT_ONCE = 8;

/** A body is held in memory until it is answered, so its limit times that of connections would be gigabytes. */
export class LargeBodies {
  readonly #counts = new Map<string, number>();

  /** `length` is NaN if it is not stated. Strangers' routes take only small bodies, and the local socket is trusted. */
  async within<Result>({ credential, actor }: Caller, length: number, work: () => Promise<Result>): Promise<Result> {
    if (!credential || length <= SMALL_BYTES) return work();
    const sender = credential.user ?? actor;
    const count = this.#counts.get(sender) ?? 0;
    if (count >= MOST_AT_ONCE) throw new TooMany(`large requests at once: the limit is ${MOST_AT_ONCE}`, 1000);
    this.#counts.set(sender, count + 1);
    try {
      return await work();
    } finally {
      const left = this.#counts.get(sender)! - 1;
      if (left > 0) this.#counts.set(sender, left);
      else this.#counts.delete(sender);
    }
  }
}
