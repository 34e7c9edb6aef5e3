import type { Selectable, Selector } from "../selector.ts";

/** Sorts nodes into those that none of some selectors can tell apart, so that one of each kind answers for the rest. */
export class Likeness {
  /** For each name, the places of the selectors that list it. */
  readonly #listedIn = new Map<string, string>();
  readonly #domains = new Set<string | undefined>();
  readonly #labelValues = new Map<string, Set<string>>();

  constructor(selectors: readonly Selector[]) {
    for (const [place, { nodes = [], domain, labels = {} }] of selectors.entries()) {
      for (const name of nodes) this.#listedIn.set(name, `${this.#listedIn.get(name) ?? ""} ${place}`);
      this.#domains.add(domain);
      for (const [key, value] of Object.entries(labels)) {
        this.#labelValues.set(key, (this.#labelValues.get(key) ?? new Set<string>()).add(value));
      }
    }
  }

  keyOf({ name, domain, labels }: Selectable): string {
    const named = Object.entries(labels).filter(([key, value]) => this.#labelValues.get(key)?.has(value));
    return JSON.stringify([this.#listedIn.get(name), this.#domains.has(domain) && domain, named]);
  }
}
