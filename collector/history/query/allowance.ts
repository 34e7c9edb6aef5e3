import { formatDuration } from "../../../shared/duration.ts";
import { Refusal } from "../../../shared/refusal.ts";
import { nextTurn } from "../turns.ts";

export const MOST_POINTS = 2_000_000;
const MOST_POINTS_IN_ALL = 3 * MOST_POINTS;
/** An answer this small is never refused for what other queries hold. */
const FEW_POINTS = 20_000;
const MOST_QUERIES = 256;
export const LONGEST_QUERY_MS = 300_000;

/** What all queries that are being worked out or sent hold together. */
export interface Usage {
  queries: number;
  points: number;
}

/** One query's share of memory and time. It ends when it is released, its client leaves, or its time is up. */
export class Allowance {
  readonly #usage: Usage;
  readonly #client: AbortSignal;
  readonly #ended = new AbortController();
  readonly #timer: NodeJS.Timeout;
  readonly #leave = (): void => this.#end(new Refusal("the query was called off"));
  /** Each signal has a shape of its own, so asking it would make V8 compile the query's loops anew for every query. */
  #endedFor: Refusal | undefined;
  #points = 0;
  #isReleased = false;

  constructor(usage: Usage, client: AbortSignal) {
    if (usage.queries >= MOST_QUERIES) throw new Refusal(`${MOST_QUERIES} queries are under way; try again shortly`);
    usage.queries++;
    this.#usage = usage;
    this.#client = client;
    this.#timer = setTimeout(() => {
      const remedy = "give a step of whole minutes or hours, a shorter time or fewer nodes";
      this.#end(new Refusal(`the query took over ${formatDuration(LONGEST_QUERY_MS)}; ${remedy}`));
    }, LONGEST_QUERY_MS).unref();
    if (client.aborted) this.#leave();
    else client.addEventListener("abort", this.#leave);
  }

  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /** Lets the event loop turn, and throws if the query is to stop. */
  async pause(): Promise<void> {
    await nextTurn();
    if (this.#endedFor) throw this.#endedFor;
  }

  /** Counts points that the query now holds, or with a negative number, no longer holds. */
  hold(points: number): void {
    if (this.#endedFor) throw this.#endedFor;
    this.#points += points;
    this.#usage.points += points;
    if (points <= 0) return;
    if (this.#points > MOST_POINTS) {
      const remedy = "give a step, such as --step 5m, or a longer one, a shorter time or fewer nodes";
      throw new Refusal(`the answer would have over ${MOST_POINTS.toLocaleString("en")} points; ${remedy}`);
    }
    if (this.#usage.points > MOST_POINTS_IN_ALL && this.#points > FEW_POINTS) {
      throw new Refusal("too many large queries are under way; try again shortly");
    }
  }

  release(): void {
    if (this.#isReleased) return;
    this.#isReleased = true;
    clearTimeout(this.#timer);
    this.#client.removeEventListener("abort", this.#leave);
    this.#usage.queries--;
    this.#usage.points -= this.#points;
  }

  #end(reason: Refusal): void {
    this.release();
    this.#endedFor ??= reason;
    this.#ended.abort(reason);
  }
}
