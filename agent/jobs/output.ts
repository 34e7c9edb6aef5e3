const MOST_TAIL = 16_384;

/** The place at or before `at` that does not part the two halves of a character. */
const wholeAt = (text: string, at: number): number => (/[\udc00-\udfff]/.test(text[at] ?? "") ? at - 1 : at);

/** A task's output until the collector has stored it. Past the limit, the middle is left out. */
export class Output {
  /** Where `#unstored` begins. */
  #from = 0;
  #unstored = "";
  #headRoom: number;
  readonly #tailRoom: number;
  #tail = "";
  #leftOut = 0;

  constructor(limit: number) {
    this.#tailRoom = Math.min(MOST_TAIL, limit >> 1);
    this.#headRoom = limit - this.#tailRoom;
  }

  add(text: string): void {
    const cut = wholeAt(text, Math.min(text.length, this.#headRoom));
    this.#unstored += text.slice(0, cut);
    this.#headRoom = cut < text.length ? 0 : this.#headRoom - cut;
    const tail = this.#tail + text.slice(cut);
    const over = wholeAt(tail, Math.max(0, tail.length - this.#tailRoom));
    this.#leftOut += over;
    this.#tail = tail.slice(over);
  }

  end(): void {
    this.#unstored += `${this.#leftOut > 0 ? `\n[${this.#leftOut} characters are left out]\n` : ""}${this.#tail}`;
  }

  forgetUpTo(stored: number): void {
    if (stored <= this.#from) return;
    this.#unstored = this.#unstored.slice(stored - this.#from);
    this.#from = stored;
  }

  next(most: number): { from: number; output: string; isAll: boolean } {
    const output = this.#unstored.slice(0, wholeAt(this.#unstored, most));
    return { from: this.#from, output, isAll: output.length === this.#unstored.length };
  }
}
