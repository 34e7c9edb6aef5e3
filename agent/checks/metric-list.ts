import type { MetricChoice } from "../../shared/checks/check.ts";
import type { MetricType } from "../../shared/facts/metrics.ts";
import type { Labels } from "../../shared/node.ts";
import { matches } from "../../shared/probes/name-choice.ts";

export interface Metric {
  name: string;
  /** In the order of their names. */
  labels: Labels;
  type: MetricType;
  /** NaN is a missing reading. */
  value: number;
  /** Only for performance data. */
  unit?: string;
  /** When it was measured, in Unix ms, if that was not during the attempt. */
  at?: number;
}

const MOST_CHARACTERS = 1024 * 1024;

export const keyOf = ({ name, labels }: Metric): string => JSON.stringify([name, labels]);

/** The metrics that one attempt takes from its source, within the check's choice and limits. */
export class MetricList {
  readonly metrics: Metric[] = [];
  readonly #choice: MetricChoice;
  readonly #keys = new Set<string>();
  #characters = 0;
  #leftOut = 0;

  constructor(choice: MetricChoice) {
    this.#choice = choice;
  }

  /** A pattern may name a series or its family, such as a whole histogram. */
  wants(name: string, family = name): boolean {
    const { keep, drop } = this.#choice;
    const among = (patterns: string[]): boolean =>
      patterns.some((each) => matches(each, name) || matches(each, family));
    return (keep.length === 0 || among(keep)) && !among(drop);
  }

  /** Of two equal series the first counts, as in Prometheus. Says whether this was the first. */
  add(metric: Metric): boolean {
    const key = keyOf(metric);
    if (this.#keys.has(key)) return false;
    if (this.metrics.length >= this.#choice.maxSeries || this.#characters > MOST_CHARACTERS) this.#leftOut++;
    else {
      this.#keys.add(key);
      this.#characters += key.length;
      // Text that was cut from a chunk of input would keep all of that chunk alive.
      const [name, labels] = JSON.parse(key) as [string, Labels];
      this.metrics.push({ ...metric, name, labels });
    }
    return true;
  }

  get warning(): string | undefined {
    if (this.#leftOut === 0) return undefined;
    const limit = this.#characters > MOST_CHARACTERS ? "1 MiB of names" : `"maxSeries" (${this.#choice.maxSeries})`;
    return `${this.#leftOut} series past ${limit} are left out; choose with "keep" or "drop"`;
  }
}
