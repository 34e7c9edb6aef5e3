import { createScanner } from "jsonc-parser";

const MOST_DEPTH = 64;

/**
 * Where a JSON text is nested too deep or holds too many values, if it does. This comes before parsing and checking,
 * which recurse, and which spend hundreds of bytes on each value that is faulty.
 */
export function excessIn(text: string, mostValues: number): { offset: number; cause: string } | undefined {
  const scanner = createScanner(text, true);
  for (let depth = 0, values = 1; scanner.getPosition() < text.length;) {
    scanner.scan();
    const offset = scanner.getTokenOffset();
    const first = text[offset];
    if (first === "}" || first === "]") depth = Math.max(0, depth - 1);
    else if (first === "{" || first === "[") depth++;
    else if (first !== ",") continue;
    if (depth > MOST_DEPTH) return { offset, cause: `nesting is over the limit of ${MOST_DEPTH}` };
    // Each value but the outermost follows an opening bracket or a comma.
    if (first !== "}" && first !== "]" && ++values > mostValues) {
      return { offset, cause: `it is over the limit of ${mostValues.toLocaleString("en")} values` };
    }
  }
  return undefined;
}
