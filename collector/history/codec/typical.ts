const picked = new Float64Array(27);

function middle(a: number, b: number, c: number): number {
  return a < b ? (b < c ? b : a < c ? c : a) : a < c ? a : b < c ? c : b;
}

/** Close to the median of the rows from `first`, or of their changes, without sorting: middles of three, and of those. */
export function typicalOf(column: Float64Array, first: number, count: number, ofChanges: boolean): number {
  let picks = count < 200 ? 9 : picked.length;
  for (let at = 0; at < picks; at++) {
    const row = first + ((((2 * at + 1) * (count - first)) / (2 * picks)) | 0);
    picked[at] = ofChanges ? column[row]! - column[row - 1]! : column[row]!;
  }
  while ((picks = (picks / 3) | 0) > 0) {
    for (let at = 0; at < picks; at++) picked[at] = middle(picked[at]!, picked[at + picks]!, picked[at + 2 * picks]!);
  }
  return picked[0]!;
}
