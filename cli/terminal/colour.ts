const CODES = { bad: 31, good: 32, doubtful: 33, changing: 36, bold: 1, faint: 2, inverse: 7 };

export type Tone = keyof typeof CODES;

const WORDS: Partial<Record<Tone, string>> = {
  bad: "down silent alarm act firing failed stuck",
  doubtful: "suspect unknown warn advise proposed refused",
  changing: "waking stopping pending starting",
  good: "up ok running succeeded",
  faint: "off monitor stopped",
};

const toneByWord = new Map(
  Object.entries(WORDS).flatMap(([tone, words]) => words.split(" ").map((word) => [word, tone as Tone] as const)),
);

/** The tone of a state, level or outcome. It only repeats what the word says. */
export function toneOf(word: string): Tone | undefined {
  return toneByWord.get(word);
}

/** Whether the stream shows to a person on something that obeys control sequences. */
export function isScreen(stream: { isTTY?: boolean }): boolean {
  return Boolean(stream.isTTY) && process.env.TERM !== "dumb";
}

export function hasColour(stream: { isTTY?: boolean }): boolean {
  return isScreen(stream) && !process.env.NO_COLOR;
}

export function painted(text: string, tone: Tone | undefined): string {
  return tone && text ? `\u001B[${CODES[tone]}m${text}\u001B[0m` : text;
}
