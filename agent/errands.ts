import type { Log } from "../shared/log.ts";
import { messageOf } from "../shared/refusal.ts";
import type { Sample } from "../shared/series.ts";
import type { AgentConfig } from "./config.ts";
import type { Duties } from "./membership.ts";

export interface ErrandContext {
  dataDir: string;
  address: string | undefined;
  config: AgentConfig;
  duties: Duties;
  log: Log;
  /** Sends a note under the errand's topic, and says whether there was a session to take it. */
  tell(message: unknown): boolean;
  /** Unix ms by the collector's clock, or by this machine's until the collector has been heard in this run. */
  collectorTime(): number;
}

/** Work that the agent does for one part of the collector, and may go on with while the collector is away. */
export interface Errand {
  /** A note under its topic, which only the collector can have sent. */
  receive(message: unknown): void;
  /** Called with every frame's samples, so be quick. `now` is `performance.now()`. */
  observe?(samples: readonly Sample[], now: number, connected: boolean): void;
  close(): void;
}

/** By topic. Each starts with the agent, so it should load anything heavy only once it has work. */
const ERRANDS: Record<string, (context: ErrandContext) => Errand> = {};

/** Runs the errands so that a fault in one costs only itself. */
export class Errands {
  readonly #errands = new Map<string, Errand>();
  readonly #log: Log;

  constructor(context: Omit<ErrandContext, "tell">, tell: (topic: string, message: unknown) => boolean) {
    this.#log = context.log;
    for (const [topic, start] of Object.entries(ERRANDS)) {
      this.#errands.set(topic, start({ ...context, tell: (message) => tell(topic, message) }));
    }
  }

  receive(topic: string, message: unknown): void {
    this.#errands.get(topic)?.receive(message);
  }

  observe(samples: readonly Sample[], now: number, connected: boolean): void {
    for (const [topic, errand] of this.#errands) {
      try {
        errand.observe?.(samples, now, connected);
      } catch (error) {
        this.#log.error(`${topic} failed: ${messageOf(error)}`);
      }
    }
  }

  close(): void {
    for (const errand of this.#errands.values()) errand.close();
  }
}
