import { forecast } from "../../shared/forecast.ts";

/** The kernel works out its load average every five seconds, so closer readings would only repeat it. */
const STEP_MS = 5000;
const MOST_VALUES = 60;

export type Forecast = NonNullable<ReturnType<typeof forecast>>;

/** A node's load per core over the last five minutes. */
export class LoadHistory {
  readonly #values: number[] = [];
  #nextAt = -Infinity;
  #forecast: Forecast | undefined;

  get empty(): boolean {
    return this.#values.length === 0;
  }

  isDue(now: number): boolean {
    return now >= this.#nextAt;
  }

  add(load: number, now: number): void {
    this.#nextAt = now + STEP_MS - 500;
    this.#forecast = undefined;
    if (this.#values.push(load) > MOST_VALUES) this.#values.shift();
  }

  get forecast(): Forecast | undefined {
    return (this.#forecast ??= forecast(this.#values));
  }
}
