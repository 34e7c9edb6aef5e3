import { setFlagsFromString } from "node:v8";
import type { Sample } from "../shared/series.ts";

const CHECK_MS = 5000;
/** About twice what a member on a small machine uses. */
const USUAL_SHARE_OF_A_CORE = 0.0015;
/** Roughly what optimising the whole agent costs. */
const WORTH_IT_MS = 200;
/** Parsing and encoding this many values at a time is hot code from the start. */
const MANY_VALUES = 500;

const isLarge = ({ values }: Sample): boolean => values.length >= MANY_VALUES;

/**
 * Code that runs once a second is bound by cold caches, not by its instructions. Optimising it gains little, and the
 * compiler's own work adds half to the agent's CPU time for many minutes. So V8's optimising compiler stays off until
 * the agent has spent more than it would cost, as an aggregator does, or finds itself on a very large machine.
 */
export class CompilerThrift {
  optimising = false;
  #last: { now: number; cpuMs: number } | undefined;
  #checkAt: number;
  #excessMs = 0;

  constructor(now: number) {
    // The start is busy, and says nothing about the rest.
    this.#checkAt = now + CHECK_MS;
    setFlagsFromString("--no-turbofan");
    // The baseline compiler is cheap, and its code touches less memory than the interpreter does.
    setFlagsFromString("--always-sparkplug");
  }

  tick(now: number, samples: readonly Sample[]): void {
    if (this.optimising) return;
    this.optimising = samples.some(isLarge) || (now >= this.#checkAt && this.#hasOverspent(now));
    if (this.optimising) setFlagsFromString("--turbofan");
  }

  #hasOverspent(now: number): boolean {
    const { user, system } = process.cpuUsage();
    const cpuMs = (user + system) / 1000;
    const last = this.#last ?? { now, cpuMs };
    this.#excessMs = Math.max(0, this.#excessMs + cpuMs - last.cpuMs - (now - last.now) * USUAL_SHARE_OF_A_CORE);
    this.#last = { now, cpuMs };
    this.#checkAt = now + CHECK_MS;
    return this.#excessMs > WORTH_IT_MS;
  }
}
