import type { Query } from "../query.ts";
import { wordOf } from "../summary.ts";
import { turnIsOver } from "../turns.ts";
import type { Allowance } from "./allowance.ts";
import { csvLines } from "./columns.ts";
import { widthOf, type Entry } from "./entry.ts";
import { jsonPieces } from "./json.ts";

const LINES_PER_PIECE = 1000;

function* pointsOf(cells: Float64Array, query: Query): Generator<(number | string)[]> {
  for (let cell = 0, width = widthOf(query); cell < cells.length; cell += width) {
    const point = [...cells.subarray(cell, cell + width)];
    yield query.fact.type === "string" ? [point[0]!, wordOf(query.fact, point[1]!)] : point;
  }
}

function* csvPieces(entries: readonly Entry[], query: Query): Generator<Buffer> {
  const answer = entries.map(({ head, cells }) => ({ ...head, points: pointsOf(cells, query) }));
  let lines: string[] = [];
  for (const line of csvLines(answer, query.bands)) {
    if (lines.length === LINES_PER_PIECE) {
      yield Buffer.from(lines.join(""));
      lines = [];
    }
    lines.push(line);
  }
  yield Buffer.from(lines.join(""));
}

/** Writes an answer out as fast as its client reads it, and then releases the allowance. */
export function respond(
  entries: readonly Entry[],
  query: Query,
  format: "json" | "csv",
  allowance: Allowance,
): Response {
  const pieces = format === "csv" ? csvPieces(entries, query) : jsonPieces(entries, query);
  const headers: Record<string, string> =
    format === "csv"
      ? {
          "content-type": "text/csv; charset=utf-8",
          "content-disposition": `attachment; filename="${query.fact.name}.csv"`,
        }
      : { "content-type": "application/json" };
  const [first, second] = [pieces.next(), pieces.next()];
  // Setting up a stream would double the time of a small query.
  if (second.done) {
    allowance.release();
    return new Response(first.value as Uint8Array<ArrayBuffer>, { headers });
  }
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      controller.enqueue(first.value as Buffer);
      controller.enqueue(second.value);
      // A client that has stopped reading must not keep the answer in memory.
      allowance.signal.addEventListener("abort", () => controller.error(allowance.signal.reason));
    },
    async pull(controller) {
      if (turnIsOver()) await allowance.pause();
      const piece = pieces.next();
      if (!piece.done) return controller.enqueue(piece.value);
      allowance.release();
      controller.close();
    },
    cancel: () => allowance.release(),
  });
  return new Response(body, { headers });
}
