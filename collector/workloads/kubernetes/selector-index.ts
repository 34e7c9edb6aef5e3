import { selects, type Labels, type LabelSelector } from "./selectors.ts";

interface Labelled {
  namespace: string;
  labels: Labels;
}

export function addTo<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** Finds the budgets or terms that select a pod, without trying each of thousands on each of as many pods. */
export class SelectorIndex<Item extends { selector: LabelSelector | undefined }> {
  /** By namespace and then by one `key=value` that the selector needs. Either is empty if there is none. */
  readonly #items = new Map<string, Map<string, Item[]>>();

  add(item: Item, namespaces: readonly string[] = [""]): void {
    const { matchLabels = {}, matchExpressions = [] } = item.selector ?? {};
    const listed = matchExpressions.find(({ operator }) => operator === "In");
    const fixed = Object.entries(matchLabels).at(-1)?.join("=");
    const needs = fixed ? [fixed] : (listed?.values?.map((value) => `${listed.key}=${value}`) ?? [""]);
    for (const namespace of new Set(namespaces)) {
      if (!this.#items.has(namespace)) this.#items.set(namespace, new Map());
      for (const need of new Set(needs)) addTo(this.#items.get(namespace)!, need, item);
    }
  }

  selecting({ namespace, labels }: Labelled): Item[] {
    const found: Item[] = [];
    for (const byNeed of [this.#items.get(namespace), this.#items.get("")]) {
      if (!byNeed) continue;
      const take = (need: string): void => {
        for (const item of byNeed.get(need) ?? []) if (selects(item.selector, labels)) found.push(item);
      };
      take("");
      for (const key in labels) take(`${key}=${labels[key]}`);
    }
    return found;
  }
}
