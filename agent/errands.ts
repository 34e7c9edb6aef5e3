import { PUSHED_TOPIC } from "../shared/checks/pushed.ts";
import { REPLICAS_TOPIC } from "../shared/deployments/notes.ts";
import { DOCTOR_TOPIC } from "../shared/doctor/checkup.ts";
import { JOBS_TOPIC } from "../shared/jobs/notes.ts";
import type { Log } from "../shared/log.ts";
import { LATENCY_TOPIC } from "../shared/placement/notes.ts";
import { POWER_TOPIC } from "../shared/power/notes.ts";
import { messageOf } from "../shared/refusal.ts";
import { LOCAL_RULES_TOPIC } from "../shared/rules/local.ts";
import type { Sample } from "../shared/series.ts";
import type { AgentConfig } from "./config.ts";
import { ReplicasErrand } from "./deployments/errand.ts";
import { doctorErrand } from "./doctor/errand.ts";
import type { Duties } from "./duties.ts";
import { latencyErrand } from "./latency/errand.ts";
import { JobsErrand } from "./jobs/errand.ts";
import { LocalRules } from "./local-rules/errand.ts";
import { PowerErrand } from "./power/errand.ts";
import type { Probe } from "./probes/probe.ts";
import { Pushed } from "./pushed/errand.ts";

export interface ErrandContext {
  dataDir: string;
  address: string | undefined;
  sysfs: string;
  /** The node's own, without what the collector has pushed. */
  config: AgentConfig;
  /** The collector's certificate. */
  ca: string;
  duties: Duties;
  log: Log;
  /** Sends a note under the errand's topic, and says whether there was a session to take it. */
  tell(message: unknown): boolean;
  /** Unix ms by the collector's clock, or by this machine's until the collector has been heard in this run. */
  collectorTime(): number;
  /** Changes the running probes and checks to those of this config. */
  adopt(config: AgentConfig): Promise<void>;
  /** Runs a probe of the errand's own from now on. */
  addProbe(probe: Probe): void;
}

/** Work that the agent does for one part of the collector, and may go on with while the collector is away. */
export interface Errand {
  /** A note under its topic, which only the collector can have sent. */
  receive(message: unknown): void;
  /** Called with every frame's samples, so be quick. `now` is `performance.now()`. */
  observe?(samples: readonly Sample[], now: number, connected: boolean): void;
  /** Stands between the collector's commands and the node's duties. */
  screen?(execute: Duties["execute"]): Duties["execute"];
  close(): void;
}

/** By topic. Each starts with the agent, so it should load anything heavy only once it has work. */
const ERRANDS: Record<string, (context: ErrandContext) => Errand> = {
  [DOCTOR_TOPIC]: doctorErrand,
  [LATENCY_TOPIC]: latencyErrand,
  [JOBS_TOPIC]: (context) => new JobsErrand(context),
  [LOCAL_RULES_TOPIC]: (context) => new LocalRules(context),
  [POWER_TOPIC]: (context) => new PowerErrand(context),
  [PUSHED_TOPIC]: (context) => new Pushed(context),
  [REPLICAS_TOPIC]: (context) => new ReplicasErrand(context),
};

/** Runs the errands so that a fault in one costs only itself. */
export class Errands {
  /** Carries out a command of the collector's. */
  readonly execute: Duties["execute"];
  readonly #errands = new Map<string, Errand>();
  readonly #log: Log;

  constructor(context: Omit<ErrandContext, "tell">, tell: (topic: string, message: unknown) => boolean) {
    this.#log = context.log;
    for (const [topic, start] of Object.entries(ERRANDS)) {
      this.#errands.set(topic, start({ ...context, tell: (message) => tell(topic, message) }));
    }
    this.execute = [...this.#errands.values()].reduce<Duties["execute"]>(
      (execute, errand) => errand.screen?.(execute) ?? execute,
      (command, expired, reply) => context.duties.execute(command, expired, reply),
    );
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
