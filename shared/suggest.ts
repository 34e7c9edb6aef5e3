import { distance } from "fastest-levenshtein";

/** The known word that `word` is most likely a slip for, if any is close. */
export function likelyWord(word: string, known: Iterable<string>): string | undefined {
  const typed = word.slice(0, 100).toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of known) {
    const lower = candidate.toLowerCase();
    const isStart = typed.length >= 3 && lower.startsWith(typed);
    const apart = Math.min(distance(typed, lower), isStart ? 2 : Infinity);
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best;
}

/** The remedy for an unknown word: the likely one, or else the choices if they are few. */
export function suggest(word: string, known: readonly string[]): string {
  const likely = likelyWord(word, known);
  if (likely !== undefined) return `; did you mean "${likely}"?`;
  return known.length > 0 && known.length <= 16 ? `; use one of ${known.join(", ")}` : "";
}
