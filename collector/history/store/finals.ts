// The bytes of final chunks. To reach the middle of a long row SQLite reads every page before it, and a row for each lane
// would leave pages part empty. So the lanes are laid end to end and cut into rows that each fill one page.
import type { Database } from "../../storage/database.ts";
import { LANES, laneOf } from "../codec/envelope.ts";

/** The most that a row can hold within a page of 4096 bytes. */
const PAGE_BYTES = 4057;
/** A page's id is this times its chunk's, plus its number. It allows for 256 MB, far more than any chunk has. */
const MOST_PAGES = 65_536;

const INSERT = `INSERT INTO history_final VALUES (NULL${", ?".repeat(LANES + 2)})`;

/** The first section, followed by the lanes from `first` to `last`. */
function selectLanes(first: number, last: number): string {
  const [start, end] = [first === 0 ? "0" : `end${first - 1}`, `end${last}`];
  const pageAt = (offset: string): string => `${MOST_PAGES} * final.id + (${offset}) / ${PAGE_BYTES}`;
  const cut = (bytes: string, offset: string): string =>
    `substr(${bytes}, 1 + max(0, ${start} - ${offset}), max(0, ${end} - max(${start}, ${offset})))`;
  const pages = `SELECT group_concat(${cut("page.bytes", `page.id % ${MOST_PAGES} * ${PAGE_BYTES}`)}, '')
                 FROM history_pages AS page WHERE page.id BETWEEN ${pageAt(start)} AND ${pageAt(`${end} - 1`)}`;
  const tailAt = `end${LANES - 1} / ${PAGE_BYTES} * ${PAGE_BYTES}`;
  const tail = `iif(${end} > ${tailAt}, ${cut("tail", tailAt)}, NULL)`;
  return `SELECT iif(${end} = ${start}, bytes, CAST(concat(bytes, (${pages}), ${tail}) AS BLOB)) AS bytes
          FROM history_final AS final WHERE id = ?`;
}

const SELECT_LANE = Array.from({ length: LANES }, (_, lane) => selectLanes(lane, lane));
const SELECT_ALL_LANES = selectLanes(0, LANES - 1);

/** Takes a chunk's first section and its lanes, and gives its id. Call it inside a write. */
export function insertFinal(database: Database, [first, ...lanes]: readonly (Uint8Array | null)[]): number {
  let size = 0;
  const ends = lanes.map((lane) => (size += lane?.length ?? 0));
  const joined = Buffer.concat(lanes.filter((lane) => lane !== null));
  const pages = Math.floor(size / PAGE_BYTES);
  const { id } = database.run(INSERT, ...ends, first!, joined.subarray(pages * PAGE_BYTES));
  for (let page = 0; page < pages; page++) {
    const bytes = joined.subarray(page * PAGE_BYTES, (page + 1) * PAGE_BYTES);
    database.run("INSERT INTO history_pages VALUES (?, ?)", MOST_PAGES * id + page, bytes);
  }
  return id;
}

/** Call it inside a write. */
export function deleteFinal(database: Database, id: number): void {
  database.run("DELETE FROM history_final WHERE id = ?", id);
  database.run("DELETE FROM history_pages WHERE id >= ? AND id < ?", MOST_PAGES * id, MOST_PAGES * (id + 1));
}

/** With a topic, the lanes that do not have it are left out. */
export function readFinal(database: Database, id: number, topic: string | undefined): Uint8Array | undefined {
  const sql = topic === undefined ? SELECT_ALL_LANES : SELECT_LANE[laneOf(topic)]!;
  return database.get<{ bytes: Uint8Array }>(sql, id)?.bytes;
}
