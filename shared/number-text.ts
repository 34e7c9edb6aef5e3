export type DecimalMark = "." | ",";

const pattern = (decimal: string, group: string): RegExp =>
  new RegExp(
    `^[+-]?(?=${decimal}?\\d)(?:[1-9]\\d{0,2}(?:[${group} '’]\\d{3})+|\\d*)(?:${decimal}\\d*)?(?:e[+-]?\\d+)?$`,
    "i",
  );
const patterns = { ".": pattern("\\.", ","), ",": pattern(",", ".") };

/** Whether a cell is empty or holds one of the usual words for "no value". */
export function isMissing(cell: string): boolean {
  return /^(|[-–—]|#?n\/?a|nan|null|none)$/i.test(cell);
}

/** The number in a cell, or `undefined` if it is none with this decimal mark. `12%` is 12. */
export function readNumber(cell: string, mark: DecimalMark): number | undefined {
  if (mark === "." && /^-?\d{1,20}(\.\d+)?$/.test(cell)) return Number(cell);
  const text = cell.replace(/\s?%$/, "").replace("−", "-").replaceAll(/\s/g, " ");
  if (!patterns[mark].test(text)) return undefined;
  const number = Number(
    mark === "." ? text.replaceAll(/[, '’]/g, "") : text.replaceAll(/[. '’]/g, "").replace(",", "."),
  );
  return Number.isFinite(number) ? number : undefined;
}

export function isNumber(cell: string): boolean {
  return (readNumber(cell, ".") ?? readNumber(cell, ",")) !== undefined;
}
