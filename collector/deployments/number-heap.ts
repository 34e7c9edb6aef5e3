/** The least of some numbers. Building it takes linear time, which counts when few of many are taken out. */
export class NumberHeap {
  readonly #items: number[];

  constructor(items: number[]) {
    this.#items = items;
    for (let at = (items.length >> 1) - 1; at >= 0; at--) this.#sink(at, items[at]!);
  }

  get least(): number | undefined {
    return this.#items[0];
  }

  /** Takes out the least, and puts in `next` if that is given. */
  replace(next?: number): void {
    const item = next ?? this.#items.pop()!;
    if (this.#items.length > 0) this.#sink(0, item);
  }

  #sink(from: number, item: number): void {
    const items = this.#items;
    let at = from;
    for (let child = 2 * at + 1; child < items.length; child = 2 * at + 1) {
      if (child + 1 < items.length && items[child + 1]! < items[child]!) child++;
      if (item <= items[child]!) break;
      items[at] = items[child]!;
      at = child;
    }
    items[at] = item;
  }
}
