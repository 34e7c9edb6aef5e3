/** A list whose groups each have a heading, which takes a place of its own. */
export class Places {
  /** The index of each group's first item. */
  readonly #starts: number[] = [];

  constructor(groups: readonly { size: number }[]) {
    let start = 0;
    for (const { size } of groups) {
      this.#starts.push(start);
      start += size;
    }
  }

  ofHeading(group: number): number {
    return this.#starts[group]! + group;
  }

  ofItem(index: number): number {
    return index + this.#countWhile((group) => this.#starts[group]! <= index);
  }

  /** How many headings come before a place. */
  headingsBefore(place: number): number {
    return this.#countWhile((group) => this.ofHeading(group) < place);
  }

  #countWhile(holds: (group: number) => boolean): number {
    let [low, high] = [0, this.#starts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (holds(middle)) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
