import type { Fact, FactInstance, FactValue } from "../facts/fact.ts";
import { isOfMetric } from "../facts/metrics.ts";
import type { Layout, Sample } from "../series.ts";
import type { Judge } from "./judge.ts";
import { EVERY_INSTANCE, type Rule } from "./rule.ts";
import { HEAD_SIZE, type Window } from "./window.ts";

// A feed's state starts with the time of its last sample. Then, for each tap: its value if that is a number, the bounds
// within which it can move without waking a rule, and its window if it has one.
export const SAMPLED_AT = 0;
export const NUMBER = 0;
export const ABOVE = 1;
export const BELOW = 2;
export const WINDOW = 3;

/** Finds a fact's instances in a layout. */
export type Binder = (fact: Fact, layout: Layout) => readonly FactInstance[];

export interface LoadedRule {
  readonly rule: Rule;
  readonly judge: Judge;
  /** Its place among all rules, by priority. */
  order: number;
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
  readonly window: Window | undefined;
  /** As in `ProbeInput`. */
  readonly metric: string | undefined;
  /** The instances that are wanted. `undefined` among them stands for all. */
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
  /** The reader's quickest way to a value. */
  readonly read: (sample: Sample) => FactValue | undefined;
  /** The tap before it reads the same fact and instance. */
  readonly readsAsLast: boolean;
  readonly window: Window | undefined;
  /** Its place among the taps, and in a feed's state. */
  readonly position: number;
  readonly at: number;
}

export interface Wiring {
  readonly taps: readonly Tap[];
  /** By signal, then instance. */
  readonly bySignal: ReadonlyMap<string, ReadonlyMap<string, Tap>>;
  /** The length of a feed's state, without the rings of its windows. */
  readonly size: number;
  readonly windows: readonly Tap[];
}

export function concerns(use: Use, instance: string): boolean {
  return use.instance === undefined || use.instance === instance || use.instance === EVERY_INSTANCE;
}

export function tapOf({ bySignal }: Wiring, signal: string, instance: string): Tap | undefined {
  return bySignal.get(signal)?.get(instance);
}

/** How to read the signals of one probe from samples of a layout. */
export function wire(signals: readonly Signal[], layout: Layout, bind: Binder): Wiring {
  const taps: Tap[] = [];
  const bySignal = new Map(signals.map(({ key }) => [key, new Map<string, Tap>()]));
  let size = SAMPLED_AT + 1;
  for (const fact of new Set(signals.map((signal) => signal.fact))) {
    const ofFact = signals.filter((signal) => signal.fact === fact);
    for (const reader of bind(fact, layout)) {
      const instance = (fact.param && reader.params[fact.param]) ?? "";
      for (const signal of ofFact) {
        const { key, instances, window, metric } = signal;
        if (!instances.has(undefined) && !instances.has(instance)) continue;
        if (metric !== undefined && !isOfMetric(instance, metric)) continue;
        const readsAsLast = taps.at(-1)?.reader === reader;
        const read = reader.compute ?? ((sample: Sample): FactValue | undefined => reader.read(sample));
        const tap = { signal, instance, reader, read, readsAsLast, window, position: taps.length, at: size };
        taps.push(tap);
        bySignal.get(key)!.set(instance, tap);
        size += WINDOW + (window ? HEAD_SIZE : 0);
      }
    }
  }
  return { taps, bySignal, size, windows: taps.filter(({ window }) => window) };
}
