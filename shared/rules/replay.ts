import type { Step } from "../action.ts";
import type { Alert, AlertEnding, Level } from "../alert.ts";
import type { Labels, NodeId } from "../node.ts";
import { iso } from "../time-text.ts";
import { Evaluator, type EvaluatorOptions } from "./evaluator.ts";
import type { Rule } from "./rule.ts";

export interface Transition {
  rule: string;
  /** Unix ms. */
  time: number;
  state: "firing" | AlertEnding;
  node: NodeId | undefined;
  level: Level;
  instance: Labels;
  message: string;
  /** What it would have asked the gate for. */
  actions: readonly Step[];
}

const NO_STEPS: readonly Step[] = [];

/** Rules on a clock that the caller moves, with a record of what fired and ended. */
export class Replay {
  readonly evaluator: Evaluator;
  readonly transitions: Transition[] = [];
  readonly alerts = new Map<string, Alert>();
  #now: number;
  #error: unknown;

  constructor(
    rules: readonly Rule[],
    start: number,
    options: Pick<EvaluatorOptions, "selects" | "bind"> & Partial<Pick<EvaluatorOptions, "sink">>,
  ) {
    this.#now = start;
    this.evaluator = new Evaluator({
      ...options,
      unixTime: (now) => now,
      onError: (error) => (this.#error ??= error),
      sink: {
        put: (alert) => {
          if (this.alerts.get(alert.key)?.firedAt === undefined) this.#record(alert, "firing");
          this.alerts.set(alert.key, alert);
          options.sink?.put(alert);
        },
        end: (key, ending) => {
          this.#record(this.alerts.get(key)!, ending);
          this.alerts.delete(key);
          options.sink?.end(key, ending);
        },
      },
    });
    this.evaluator.setRules(rules, start);
  }

  /** Plays one moment, and ends when all that follows from it is on record. */
  async at(now: number, play: (evaluator: Evaluator) => void): Promise<void> {
    this.#now = now;
    play(this.evaluator);
    await this.evaluator.settling;
    if (this.#error) throw this.#error;
  }

  #record({ rule, node, level, instance, message, plan, firedAt }: Alert, state: Transition["state"]): void {
    if (firedAt === undefined) return;
    const actions = state === "firing" ? (plan?.steps ?? NO_STEPS) : NO_STEPS;
    this.transitions.push({ rule, time: this.#now, state, node, level, instance, message, actions });
  }
}

/** A transition as the API and the command line list it. */
export type TransitionJson = Omit<Transition, "time" | "node"> & { time: string; node: string | null };

export function transitionJson(transition: Transition, node: string | undefined): TransitionJson {
  return { ...transition, time: iso(transition.time), node: node ?? null };
}
