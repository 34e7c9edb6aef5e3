/** Numbers from 0 to 1 that are the same for each seed. */
function seeded(seed: number): () => number {
  return () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
}

export const LATENCIES = {
  /** Racks of 40 in rows of 200, with noise on each pair. */
  structured: (a: number, b: number, noise: number) => {
    const together = (size: number) => Math.floor(a / size) === Math.floor(b / size);
    return (together(40) ? 0.05 : together(200) ? 0.2 : 1) * (1 + noise);
  },
  random: (_a: number, _b: number, noise: number) => 0.1 + 10 * noise,
};

export function matrixOf(size: number, kind: keyof typeof LATENCIES): number[][] {
  const random = seeded(size);
  const matrix = Array.from({ length: size }, () => Array<number>(size).fill(0));
  for (let a = 0; a < size; a++) {
    for (let b = 0; b < a; b++) matrix[a]![b] = matrix[b]![a] = Number(LATENCIES[kind](a, b, random()).toFixed(4));
  }
  return matrix;
}

export function csvOf(matrix: readonly number[][]): string {
  const rows = matrix.map((row, host) => `n${host},${row.join()}\n`);
  return `host,${matrix.map((_, host) => `n${host}`).join()}\n${rows.join("")}`;
}
