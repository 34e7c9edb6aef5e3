/** The value that `percent` of the values lie at or below, interpolated between the two nearest. */
export function percentile(values: readonly number[], percent: number): number {
  if (values.length === 0) throw new Error("there are no values to take a percentile of");
  const sorted = values.toSorted((a, b) => a - b);
  const rank = ((sorted.length - 1) * percent) / 100;
  const below = sorted[Math.floor(rank)]!;
  return below + (sorted[Math.ceil(rank)]! - below) * (rank % 1);
}

export function median(values: readonly number[]): number {
  return percentile(values, 50);
}
