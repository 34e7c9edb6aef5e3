import { Refusal } from "./refusal.ts";

const MOST_NAMES = 100_000;
const LONGEST_NAME = 255;

function refuse(text: string, cause: string): never {
  throw new Refusal(`"${text.slice(0, 80)}" is not a host range: ${cause}`);
}

interface Span {
  from: number;
  to: number;
  /** A leading zero sets it. */
  width: number;
}

/** The spans in the inside of `[01-03,7]`. */
function spansIn(list: string, text: string): Span[] {
  return list.split(",").map((item) => {
    const [, from, to = from] = /^(\d{1,9})(?:\s*-\s*(\d{1,9}))?$/.exec(item.trim()) ?? [];
    if (from === undefined) refuse(text, "brackets hold numbers and spans, as in lab[01-30,42]");
    if (Number(to) < Number(from)) refuse(text, `${from}-${to} counts down; put the lower number first`);
    return { from: Number(from), to: Number(to), width: from.length };
  });
}

const numbersOf = ({ from, to, width }: Span): string[] =>
  Array.from({ length: to - from + 1 }, (_, step) => String(from + step).padStart(width, "0"));

/** The names of one term, such as `rack[1-2]n[1,3]`, of which there may be `room`. */
function namesOf(term: string, room: number, text: string): string[] {
  let names = [""];
  // What has no choice is added in one go, so that the work follows the number of names and not that of pieces.
  let fixed = "";
  let longest = 0;
  for (const [piece, list] of term.matchAll(/\[([^\]]*)\]|[^[]+/g)) {
    const spans = list === undefined ? undefined : spansIn(list, text);
    const choices = spans?.reduce((sum, { from, to }) => sum + to - from + 1, 0) ?? 1;
    if (names.length * choices > room) refuse(text, `it names over ${MOST_NAMES} hosts`);
    const endings = spans?.flatMap(numbersOf) ?? [piece];
    longest += endings.reduce((most, { length }) => Math.max(most, length), 0);
    if (longest > LONGEST_NAME) refuse(text, `a name is over ${LONGEST_NAME} characters`);
    if (choices === 1) fixed += endings[0]!;
    else [names, fixed] = [names.flatMap((name) => endings.map((ending) => name + fixed + ending)), ""];
  }
  return names.map((name) => name + fixed);
}

/** The names in a list such as `lab[01-30],head rack[1-2]n[1,3]`, in order and each once. */
export function expandHostRange(text: string): string[] {
  if (/[[\]]/.test(text.replaceAll(/\[[^[\]]*\]/g, ""))) refuse(text, "its brackets do not pair up");
  const all = new Set<string>();
  let count = 0;
  for (const [term] of text.matchAll(/(?:\[[^\]]*\]|[^\s,[]+)+/g)) {
    const names = namesOf(term, MOST_NAMES - count, text);
    count += names.length;
    for (const name of names) all.add(name);
  }
  if (all.size === 0) refuse(text, "it is empty");
  return [...all];
}
