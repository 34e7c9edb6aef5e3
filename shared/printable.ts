/** Replaces what a terminal or a log reader would obey (escapes, line breaks, direction overrides) with a space. */
export function printable(text: string): string {
  return text.replaceAll(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, " ");
}
