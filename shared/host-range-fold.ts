/** The last number of a name, if a host range can hold it. */
const NUMBERED = /^(.*\D|)(\d{1,9})(\D*)$/;

/** Such as `01-03,7`. A span's numbers take the width of its first. */
function spansOf(numbers: readonly string[]): string {
  const spans: [first: string, last: string][] = [];
  for (const number of numbers.toSorted((a, b) => a.length - b.length || Number(a) - Number(b))) {
    const span = spans.at(-1);
    if (span && String(Number(span[1]) + 1).padStart(span[0].length, "0") === number) span[1] = number;
    else spans.push([number, number]);
  }
  return spans.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join();
}

/** The host range that `expandHostRange` turns into these names. */
export function foldHostRange(names: Iterable<string>): string {
  const numbersByShape = new Map<string, string[]>();
  for (const name of new Set(names)) {
    const [, head, number, tail] = NUMBERED.exec(name) ?? [];
    const shape = number === undefined ? name : `${head}[]${tail}`;
    if (!numbersByShape.has(shape)) numbersByShape.set(shape, []);
    numbersByShape.get(shape)!.push(number ?? "");
  }
  return [...numbersByShape]
    .map(([shape, numbers]) => shape.replace("[]", numbers.length === 1 ? numbers[0]! : `[${spansOf(numbers)}]`))
    .sort()
    .join();
}
