import { Refusal } from "./refusal.ts";

const MOST_NAMES = 100_000;
const LONGEST_NAME = 255;

function refuse(text: string, cause: string): never {
  throw new Refusal(`"${text.slice(0, 80)}" is not a host range: ${cause}`);
}

/** The numbers in the inside of `[01-03,7]`. A leading zero sets the width. */
function* numbersIn(list: string, text: string): Generator<string> {
  for (const item of list.split(",")) {
    const [, from, to = from] = /^\s*(\d{1,9})(?:\s*-\s*(\d{1,9}))?\s*$/.exec(item) ?? [];
    if (from === undefined) refuse(text, "brackets hold numbers and spans, as in lab[01-30,42]");
    if (Number(to) < Number(from)) refuse(text, `${from}-${to} counts down; put the lower number first`);
    for (let number = Number(from); number <= Number(to); number++) yield String(number).padStart(from.length, "0");
  }
}

/** The names in a list such as `lab[01-30],head rack[1-2]n[1,3]`, in order and each once. */
export function expandHostRange(text: string): string[] {
  if (/[[\]]/.test(text.replaceAll(/\[[^[\]]*\]/g, ""))) refuse(text, "its brackets do not pair up");
  const all = new Set<string>();
  let count = 0;
  for (const [term] of text.matchAll(/(?:\[[^\]]*\]|[^\s,[])+/g)) {
    let names = [""];
    for (const [piece, list] of term.matchAll(/\[([^\]]*)\]|[^[]+/g)) {
      const longer: string[] = [];
      for (const name of names) {
        for (const ending of list === undefined ? [piece] : numbersIn(list, text)) {
          if (name.length + ending.length > LONGEST_NAME) refuse(text, `a name is over ${LONGEST_NAME} characters`);
          if (count + longer.push(name + ending) > MOST_NAMES) refuse(text, `it names over ${MOST_NAMES} hosts`);
        }
      }
      names = longer;
    }
    count += names.length;
    for (const name of names) all.add(name);
  }
  if (all.size === 0) refuse(text, "it is empty");
  return [...all];
}
