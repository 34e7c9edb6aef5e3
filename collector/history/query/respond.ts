import type { Query } from "../query.ts";
import { wordOf } from "../summary.ts";
import { turnIsOver } from "../turns.ts";
import type { Allowance } from "./allowance.ts";
import { csvLines } from "./columns.ts";
import { widthOf, type Entry } from "./entry.ts";
import { JsonWriter } from "./json.ts";

const LINES_PER_PIECE = 1000;
/** Text takes more memory than numbers do, so no more than this is written before its client asks for it. */
const MOST_CELLS_AHEAD = 2_000_000;

function* pointsOf(cells: Float64Array, query: Query): Generator<(number | string)[]> {
  for (let cell = 0, width = widthOf(query); cell < cells.length; cell += width) {
    const point = [...cells.subarray(cell, cell + width)];
    yield query.fact.type === "string" ? [point[0]!, wordOf(query.fact, point[1]!)] : point;
  }
}

async function csvPieces(entries: AsyncIterable<Entry>, query: Query): Promise<Generator<Buffer>> {
  const answer = [];
  for await (const { head, cells } of entries) answer.push({ ...head, points: pointsOf(cells, query) });
  return inPieces(csvLines(answer, query.bands));
}

function* inPieces(all: Iterable<string>): Generator<Buffer> {
  let lines: string[] = [];
  for (const line of all) {
    if (lines.length === LINES_PER_PIECE) {
      yield Buffer.from(lines.join(""));
      lines = [];
    }
    lines.push(line);
  }
  yield Buffer.from(lines.join(""));
}

/** It writes the first entries as they come, while a second thread may still be gathering the others. */
async function jsonPieces(
  entries: AsyncIterable<Entry>,
  query: Query,
  allowance: Allowance,
): Promise<Generator<Buffer>> {
  const writer = new JsonWriter(query);
  const written: Buffer[] = [];
  const rest: Entry[] = [];
  let cells = 0;
  for await (const entry of entries) {
    if ((cells += entry.cells.length) > MOST_CELLS_AHEAD) rest.push(entry);
    else {
      for (const piece of writer.add(entry)) {
        written.push(piece);
        if (turnIsOver()) await allowance.pause();
      }
    }
  }
  return (function* () {
    yield* written;
    for (const entry of rest) yield* writer.add(entry);
    yield writer.end();
  })();
}

/**
 * Waits for every entry, since any may bring a refusal. Then it sends the answer as fast as its client reads it, and
 * releases the allowance.
 */
export async function respond(
  entries: AsyncIterable<Entry>,
  query: Query,
  format: "json" | "csv",
  allowance: Allowance,
): Promise<Response> {
  const pieces = await (format === "csv" ? csvPieces(entries, query) : jsonPieces(entries, query, allowance));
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
