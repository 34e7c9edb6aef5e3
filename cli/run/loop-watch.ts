import type { ProgressJson } from "../../collector/placement/json.ts";
import { Count } from "./count.ts";
import { declaredTotal, matchLine, readLine } from "./progress-lines.ts";

const MOST_SHAPES = 200;
/** Scores, to which a line's weight is added. A mere count of lines has none. */
const [NAMED, UNNAMED] = [4, 2];

export interface LoopHints {
  ranks: number;
  pattern?: RegExp | undefined;
  total?: number | undefined;
  /** The `key` of the loop that an earlier run found, so that all runs time the same one. */
  key?: string | undefined;
}

/** Finds a program's main loop in its output, and times it. It has no clock: each line brings its time. */
export class LoopWatch {
  readonly #hints: LoopHints;
  /** By shape: a count of the lines themselves, and one for each of their numbers. */
  readonly #shapes = new Map<string, { lines: number; counts: Count[] }>();
  /** The totals that lines have stated. More than one for each rank are an inner solver's reports. */
  readonly #declared: number[] = [];
  #residual: number | undefined;
  #now = 0;

  constructor(hints: LoopHints) {
    this.#hints = hints;
  }

  /** The likeliest of the counts that still go on, or else of all. */
  get loop(): Count | undefined {
    const { key } = this.#hints;
    const all = [...this.#shapes.values()].flatMap(({ counts }) => counts);
    const loops = all.filter((count) => count.repeats && (key ?? count.key) === count.key);
    const rank = (count: Count): number => count.score - (count.isOver(this.#now) ? 10 : 0);
    return loops.sort((a, b) => rank(b) - rank(a))[0];
  }

  get progress(): ProgressJson {
    const { loop } = this;
    // A number of iterations that the program states says nothing about a count of its lines, or of simulated time.
    const isStated = loop && loop.score >= NAMED && this.#declared.length <= this.#hints.ranks;
    const total = this.#hints.total ?? loop?.total ?? (isStated ? this.#declared[0] : undefined);
    const [iteration, pace] = [loop?.last?.value, loop?.timed?.iterationMs];
    const isKnown = total !== undefined && iteration !== undefined && iteration <= total;
    const leftMs = isKnown && pace !== undefined ? (total - iteration) * pace : undefined;
    return { iteration, total: isKnown ? total : undefined, leftMs, residual: this.#residual };
  }

  take(text: string, at: number): void {
    const { pattern, ranks } = this.#hints;
    const line = pattern ? matchLine(text, pattern) : readLine(text);
    const declared = this.#declared.length > ranks ? undefined : declaredTotal(text);
    if (declared !== undefined) this.#declared.push(declared);
    if (!line || line.weight < 0 || (!pattern && line.counters.length === 0)) return;
    const { shape, counters, weight } = line;
    this.#now = at;
    this.#residual = line.residual ?? this.#residual;
    const seen = this.#shapes.get(shape) ?? {
      lines: 0,
      counts: [
        new Count(shape, weight, { named: true, ranks }),
        ...counters.map(
          ({ named }, index) => new Count(`${shape} ${index}`, weight + (named ? NAMED : UNNAMED), { named, ranks }),
        ),
      ],
    };
    if (seen.lines++ === 0) this.#forgetOne();
    this.#shapes.set(shape, seen);
    seen.counts[0]!.add(seen.lines, at);
    for (const [index, { value, total }] of counters.entries()) {
      const count = seen.counts[index + 1];
      if (!count?.isPlausible) continue;
      count.total = total;
      count.add(value, at);
    }
  }

  #forgetOne(): void {
    if (this.#shapes.size < MOST_SHAPES) return;
    const [rarest] = [...this.#shapes].reduce((one, other) => (other[1].lines < one[1].lines ? other : one));
    this.#shapes.delete(rarest);
  }
}
