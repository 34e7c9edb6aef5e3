/** The one stretch of lines that holds every difference between two texts. */
export interface LineChange {
  /** How many lines stand above it. */
  from: number;
  removed: string[];
  added: string[];
}

export function changeBetween(before: string, after: string): LineChange {
  const [old, fresh] = [before.split("\n"), after.split("\n")];
  const shorter = Math.min(old.length, fresh.length);
  let [from, below] = [0, 0];
  while (from < shorter && old[from] === fresh[from]) from++;
  while (from + below < shorter && old.at(-1 - below) === fresh.at(-1 - below)) below++;
  return { from, removed: old.slice(from, old.length - below), added: fresh.slice(from, fresh.length - below) };
}

/** Both edits of one text, if they lie apart. */
export function merged(base: string, mine: string, theirs: string): string | undefined {
  const changes = [changeBetween(base, mine), changeBetween(base, theirs)];
  const [upper, lower] = changes.sort((a, b) => a.from - b.from) as [LineChange, LineChange];
  if (upper.from === lower.from || upper.from + upper.removed.length > lower.from) return undefined;
  const lines = base.split("\n");
  return [
    lines.slice(0, upper.from),
    upper.added,
    lines.slice(upper.from + upper.removed.length, lower.from),
    lower.added,
    lines.slice(lower.from + lower.removed.length),
  ]
    .flat()
    .join("\n");
}
