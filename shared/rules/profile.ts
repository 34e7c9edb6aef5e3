import { instancesOf, probeFacts } from "../facts/catalogue.ts";
import type { Layout } from "../series.ts";
import { EVERY_INSTANCE, type Input, type ProbeInput } from "./rule.ts";
import { Window } from "./window.ts";
import { wire, type Binder, type LoadedRule, type Signal, type Use, type Wiring } from "./wiring.ts";

/** What to read for one set of rules. Nodes that the same rules select share it. */
export class Profile {
  readonly rules: readonly LoadedRule[];
  readonly #signals = new Map<string, Signal>();
  readonly #wirings = new WeakMap<Layout, Wiring>();
  readonly #bind: Binder;

  /** `others` are read for facts about groups, and wake no rule. */
  constructor(rules: readonly LoadedRule[], others: readonly Input[], bind: Binder = instancesOf) {
    this.rules = rules;
    this.#bind = bind;
    for (const input of others) if (input.kind === "probe") this.#signalOf(input);
    for (const loaded of rules) {
      for (const [index, input] of loaded.rule.inputs.entries()) {
        if (input.kind !== "probe") continue;
        const signal = this.#signalOf(input);
        const use = { loaded, instance: input.instance };
        signal.uses.push(use);
        if (loaded.judge.pairs.some((pair) => pair.includes(index))) signal.eager.push(use);
        for (const constant of loaded.judge.constants[index]!) {
          if (!signal.usesAt.get(constant)?.push(use)) signal.usesAt.set(constant, [use]);
        }
      }
    }
    for (const signal of this.#signals.values()) signal.constants = [...signal.usesAt.keys()].sort((a, b) => a - b);
  }

  /** The uses of everything that a probe reports. */
  usesOf(probe: string): Use[] {
    return this.#signalsOf(probe).flatMap(({ uses }) => uses);
  }

  wiring(layout: Layout): Wiring {
    let wiring = this.#wirings.get(layout);
    if (!wiring) this.#wirings.set(layout, (wiring = wire(this.#signalsOf(layout.probe), layout, this.#bind)));
    return wiring;
  }

  #signalOf({ signal: key, reads, window: shape, instance, metric }: ProbeInput): Signal {
    let signal = this.#signals.get(key);
    if (!signal) {
      const fact = probeFacts.get(reads)!;
      const window = shape && new Window(shape);
      signal = {
        key,
        fact,
        window,
        metric,
        instances: new Set(),
        uses: [],
        eager: [],
        constants: [],
        usesAt: new Map(),
      };
      this.#signals.set(key, signal);
    }
    signal.instances.add(instance === EVERY_INSTANCE ? undefined : instance);
    return signal;
  }

  #signalsOf(probe: string): Signal[] {
    return [...this.#signals.values()].filter(({ fact }) => fact.probe === probe);
  }
}
