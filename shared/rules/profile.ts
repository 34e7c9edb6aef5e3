import { instancesOf, probeFacts } from "../facts/catalogue.ts";
import type { Fact, FactInstance } from "../facts/fact.ts";
import type { Layout } from "../series.ts";
import type { Judge } from "./judge.ts";
import { EVERY_INSTANCE, type Input, type ProbeInput, type Rule, type WindowShape } from "./rule.ts";

/** Finds a fact's instances in a layout. */
export type Binder = (fact: Fact, layout: Layout) => readonly FactInstance[];

export interface LoadedRule {
  readonly rule: Rule;
  readonly judge: Judge;
  /** Its place among all rules, by priority. */
  readonly order: number;
}

/** One rule's reading of a signal. */
export interface Use {
  readonly loaded: LoadedRule;
  /** As in `ProbeInput`. */
  readonly instance: string | undefined;
}

/** A quantity that rules follow: a fact, or a window over one. */
export interface Signal {
  readonly key: string;
  readonly fact: Fact;
  readonly window: WindowShape | undefined;
  readonly instances: Set<string | undefined>;
  readonly uses: Use[];
  /** The uses that compare it with another fact, to which any change can matter. */
  readonly eager: Use[];
  /** Every number that it is compared with, in order, and the uses that do so. */
  constants: number[];
  readonly usesAt: Map<number, Use[]>;
}

/** One instance of a signal in a layout. */
export interface Tap {
  readonly signal: Signal;
  readonly instance: string;
  readonly reader: FactInstance;
}

export interface Wiring {
  readonly taps: readonly Tap[];
  /** The position of each tap, by signal and instance. */
  readonly positions: ReadonlyMap<string, ReadonlyMap<string, number>>;
}

export function concerns(use: Use, instance: string): boolean {
  return use.instance === undefined || use.instance === instance || use.instance === EVERY_INSTANCE;
}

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
    return [...this.#signals.values()].flatMap(({ fact, uses }) => (fact.probe === probe ? uses : []));
  }

  wiring(layout: Layout): Wiring {
    let wiring = this.#wirings.get(layout);
    if (!wiring) this.#wirings.set(layout, (wiring = this.#wire(layout)));
    return wiring;
  }

  #signalOf({ signal: key, reads, window, instance }: ProbeInput): Signal {
    let signal = this.#signals.get(key);
    if (!signal) {
      const fact = probeFacts.get(reads)!;
      signal = { key, fact, window, instances: new Set(), uses: [], eager: [], constants: [], usesAt: new Map() };
      this.#signals.set(key, signal);
    }
    signal.instances.add(instance === EVERY_INSTANCE ? undefined : instance);
    return signal;
  }

  #wire(layout: Layout): Wiring {
    const taps: Tap[] = [];
    const positions = new Map<string, Map<string, number>>();
    for (const signal of this.#signals.values()) {
      if (signal.fact.probe !== layout.probe) continue;
      const byInstance = new Map<string, number>();
      positions.set(signal.key, byInstance);
      for (const reader of this.#bind(signal.fact, layout)) {
        const instance = (signal.fact.param && reader.params[signal.fact.param]) ?? "";
        const wanted = signal.instances.has(undefined) || signal.instances.has(instance);
        if (wanted && !byInstance.has(instance)) byInstance.set(instance, taps.push({ signal, instance, reader }) - 1);
      }
    }
    return { taps, positions };
  }
}
