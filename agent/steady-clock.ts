import { uptime } from "node:os";

const NOTICEABLE_MS = 1500;

export interface SystemClocks {
  wall(): number;
  /** Stands still while the machine is suspended. */
  monotonic(): number;
  /** Runs on while the machine is suspended. */
  sinceBoot(): number;
}

const systemClocks: SystemClocks = {
  wall: () => Date.now(),
  monotonic: () => performance.now(),
  sinceBoot: () => uptime() * 1000,
};

/** Stamps frames. It starts at the wall clock's time and counts real time, sleep included, however that clock is set. */
export class SteadyClock {
  readonly #clocks: SystemClocks;
  #origin: number;
  #wallOrigin: number;
  #bootOrigin: number;

  constructor(clocks = systemClocks) {
    this.#clocks = clocks;
    this.#origin = this.#wallOrigin = clocks.wall() - clocks.monotonic();
    this.#bootOrigin = clocks.sinceBoot() - clocks.monotonic();
  }

  now(): number {
    return Math.round(this.#origin + this.#clocks.monotonic());
  }

  /** Catches up with any time spent suspended, and says whether there was some. */
  woke(): boolean {
    const monotonic = this.#clocks.monotonic();
    const wallOrigin = this.#clocks.wall() - monotonic;
    // Only a jump of the wall clock, which is free to read, makes it worth asking whether that was a sleep.
    if (Math.abs(wallOrigin - this.#wallOrigin) < NOTICEABLE_MS) return false;
    this.#wallOrigin = wallOrigin;
    const sleptMs = this.#clocks.sinceBoot() - monotonic - this.#bootOrigin;
    if (sleptMs < NOTICEABLE_MS) return false;
    this.#bootOrigin += sleptMs;
    this.#origin += sleptMs;
    return true;
  }
}
