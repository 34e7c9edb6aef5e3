import { inLots, LOT_SIZE } from "../lots.ts";

/** An answer as JSON. A long list is written in lots, since that of a large fleet is megabytes. */
export async function jsonBody(answer: unknown): Promise<string | Buffer<ArrayBuffer>> {
  if (!Array.isArray(answer) || answer.length <= LOT_SIZE) return JSON.stringify(answer);
  const pieces = await inLots(answer, (lot) => [Buffer.from(`,${JSON.stringify(lot).slice(1, -1)}`)]);
  return Buffer.concat([Buffer.from("["), pieces[0]!.subarray(1), ...pieces.slice(1), Buffer.from("]")]);
}
