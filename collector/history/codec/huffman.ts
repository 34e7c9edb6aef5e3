export const MOST_SYMBOLS = 256;
export const LONGEST_CODE = 11;

const leaves = new Int32Array(MOST_SYMBOLS);
const weights = new Int32Array(2 * MOST_SYMBOLS);
const parents = new Int32Array(2 * MOST_SYMBOLS);

/** Huffman's code lengths for `count` symbols that all occur. Rare ones count as `least`, which bounds the lengths. */
export function findLengths(tallies: Int32Array, count: number, lengths: Uint8Array, least = 1): void {
  for (let symbol = 0; symbol < count; symbol++) {
    let at = symbol;
    for (; at > 0 && tallies[leaves[at - 1]!]! > tallies[symbol]!; at--) leaves[at] = leaves[at - 1]!;
    leaves[at] = symbol;
  }
  for (let leaf = 0; leaf < count; leaf++) weights[leaf] = Math.max(least, tallies[leaves[leaf]!]!);
  const root = 2 * count - 2;
  // Joined nodes are made in order of weight, so the lightest of all is the next leaf or the next joined node.
  for (let made = count, leaf = 0, joined = count; made <= root; made++) {
    weights[made] = 0;
    for (let side = 0; side < 2; side++) {
      const child = leaf < count && (joined === made || weights[leaf]! <= weights[joined]!) ? leaf++ : joined++;
      weights[made]! += weights[child]!;
      parents[child] = made;
    }
  }
  // From here on each node's place holds its depth.
  parents[root] = 0;
  for (let node = root - 1; node >= 0; node--) parents[node] = parents[parents[node]!]! + 1;
  for (let leaf = 0; leaf < count; leaf++) {
    if (parents[leaf]! > LONGEST_CODE) return findLengths(tallies, count, lengths, 4 * least);
    lengths[leaves[leaf]!] = parents[leaf]!;
  }
}

const reversed = Uint16Array.from({ length: 1 << LONGEST_CODE }, (_, bits) => {
  let result = 0;
  for (let bit = 0; bit < LONGEST_CODE; bit++) result = (result << 1) | ((bits >> bit) & 1);
  return result;
});
const next = new Int32Array(LONGEST_CODE + 2);

/** The canonical codes of these lengths, lowest bit first. */
export function findCodes(lengths: Uint8Array, count: number, codes: Int32Array): void {
  for (let length = 0; length < next.length; length++) next[length] = 0;
  for (let symbol = 0; symbol < count; symbol++) next[lengths[symbol]! + 1]! += 1 << (LONGEST_CODE - lengths[symbol]!);
  for (let length = 1; length < next.length; length++) next[length]! += next[length - 1]!;
  for (let symbol = 0; symbol < count; symbol++) {
    const length = lengths[symbol]!;
    codes[symbol] = reversed[next[length]!]!;
    next[length]! += 1 << (LONGEST_CODE - length);
  }
}
