import type { Alert, AlertEnding } from "../../shared/alert.ts";
import { messageOf } from "../../shared/refusal.ts";
import { Evaluator } from "../../shared/rules/evaluator.ts";
import { fingerprint, type Rule } from "../../shared/rules/rule.ts";
import type { Sample } from "../../shared/series.ts";
import type { ErrandContext } from "../errands.ts";

const SELF = 1;

/** Judges local rules on every frame, also while the collector is there, so that holds and windows are ready. */
export class Watch {
  /** The open alerts by key, in the order of their coming. */
  readonly alerts = new Map<string, Alert>();
  readonly #evaluator: Evaluator;
  #rules = new Map<string, Rule>();

  constructor(
    { duties, log }: Pick<ErrandContext, "duties" | "log">,
    unixTime: () => number,
    ended: (alert: Alert, ending: AlertEnding) => void,
  ) {
    this.#evaluator = new Evaluator({
      selects: () => true,
      unixTime,
      onError: (error) => log.error(`a local rule could not be judged: ${messageOf(error)}`),
      sink: {
        put: (alert) => void this.alerts.set(alert.key, alert),
        end: (key, ending) => {
          const alert = this.alerts.get(key)!;
          this.alerts.delete(key);
          ended(alert, ending);
        },
      },
    });
    // Local rules read only probes. The list of probes and the offer tell what is absent from what is missing.
    const health = duties.probes.map(({ name }) => ({ probe: name, status: "ok", detail: "" }) as const);
    const unread = { name: "", domain: "", labels: {}, addresses: [], inventory: undefined, approved: true };
    this.#evaluator.update({ ...unread, id: SELF, role: "member", state: "up", offer: duties.offer, health }, 0);
  }

  /** There is none if the alerts already follow from the latest samples. */
  get settling(): Promise<void> | undefined {
    return this.#evaluator.settling;
  }

  setRules(rules: readonly Rule[], now: number): void {
    const before = this.#rules;
    this.#rules = new Map(rules.map((rule) => [fingerprint(rule), before.get(fingerprint(rule)) ?? rule]));
    this.#evaluator.setRules([...this.#rules.values()], now);
  }

  observe(samples: readonly Sample[], now: number): void {
    this.#evaluator.observe(SELF, samples, now);
    this.#evaluator.tick(now);
  }
}
