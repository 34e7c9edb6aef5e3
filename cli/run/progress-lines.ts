const NUMBER = /(?<![\w.])[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[ed][-+]?\d+)?|(?<=[a-z_])\d+/gi;
/** These match the text just before a number. */
const COUNTER = /\b(it|iters?|iterations?|(time_?)?steps?|cycles?|sweeps?|epochs?|generations?)[\s:=#.[(]*$/i;
const RESIDUAL = /(?<![a-z])(res|resid[a-z]*|err|error|norm|delta|diff)[\s:=]*$/i;
const OF_TOTAL = /^\s*(\/|of|out of)\s*$/i;
const START_UP = /\b(load|read|init|alloc|setup|setting|partition|mesh|assembl|open|start|hello|warn)/i;
const OF_LOOP = /resid|error|norm|energy|time|\bt\s*=/i;
const DECLARED_TOTAL =
  /\b(\d+) (?:iterations|steps|sweeps|cycles)\b|\b(?:(?:max|n|num|total)[ _]?(?:iter\w*|steps)|iterations|steps)\s*[:=]\s*(\d+)\b/i;

/** What one line of a program's output may say about its main loop. */
export interface Line {
  /** The same for lines that differ only in their numbers. */
  shape: string;
  /** The numbers that may count iterations. `named` says that the line calls it that. */
  counters: { value: number; named: boolean; total: number | undefined }[];
  /** How much its words suggest a main loop. Below 0 they speak of start-up. */
  weight: number;
  residual: number | undefined;
}

function numberIn(text: string | undefined): number | undefined {
  // Fortran writes 1.5D-03.
  const value = text?.trim() ? Number(text.replace(/d/i, "e")) : NaN;
  return Number.isFinite(value) ? value : undefined;
}

export function readLine(text: string): Line {
  const words = text.split(NUMBER);
  const values = (text.match(NUMBER) ?? []).slice(0, 16).map((each) => numberIn(each) ?? NaN);
  const totalOf = (at: number): number | undefined => {
    if (words[at + 1]!.trimStart().startsWith("%")) return 100;
    return OF_TOTAL.test(words[at + 1]!) ? values[at + 1] : undefined;
  };
  const counters = values.map((value, at) => ({ value, named: COUNTER.test(words[at]!), total: totalOf(at) }));
  const residual = values.find((value, at) => RESIDUAL.test(words[at]!) && !Number.isNaN(value));
  const isLoop = residual !== undefined || counters.some(({ named }) => named);
  const weight = !isLoop && START_UP.test(text) ? -1 : Number(isLoop || OF_LOOP.test(text));
  return { shape: words.join("#").replaceAll(/\s/g, ""), counters, weight, residual };
}

/** The groups are `iteration` (or else the first, if none has a name), `total` and `residual`. */
export function matchLine(text: string, pattern: RegExp): Line | undefined {
  const match = pattern.exec(text);
  if (!match) return undefined;
  const { groups } = match;
  const value = numberIn(groups ? groups.iteration : match[1]);
  const counters = value === undefined ? [] : [{ value, named: true, total: numberIn(groups?.total) }];
  return { shape: "", counters, weight: 1, residual: numberIn(groups?.residual) };
}

/** For a line such as `max iterations = 500`. */
export function declaredTotal(text: string): number | undefined {
  const [, before, after] = DECLARED_TOTAL.exec(text) ?? [];
  return numberIn(before ?? after);
}
