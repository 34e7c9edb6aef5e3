import { LANES } from "../codec/envelope.ts";

const LANE_ENDS = Array.from({ length: LANES }, (_, lane) => `end${lane} INTEGER NOT NULL`).join();

export const HISTORY_SCHEMA = [
  `-- A chunk that is still to be merged has a due time, and its level says how often it has been.
   CREATE TABLE history_chunks (
     node INTEGER NOT NULL, shelf INTEGER NOT NULL, end INTEGER NOT NULL, id INTEGER NOT NULL, start INTEGER NOT NULL,
     size INTEGER NOT NULL, weight INTEGER NOT NULL, level INTEGER NOT NULL, due INTEGER,
     PRIMARY KEY (node, shelf, end, id)
   ) STRICT, WITHOUT ROWID;
   CREATE INDEX history_by_age ON history_chunks (shelf, end);
   CREATE INDEX history_by_due ON history_chunks (due) WHERE due IS NOT NULL;

   -- The bytes of chunks that come and go lie apart from the final ones, so that they leave no holes between those.
   CREATE TABLE history_passing (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;
   -- bytes is a chunk's first section. Its lanes follow each other in its pages and then in its tail.
   CREATE TABLE history_final (
     id INTEGER PRIMARY KEY AUTOINCREMENT, ${LANE_ENDS}, bytes BLOB NOT NULL, tail BLOB NOT NULL
   ) STRICT;
   CREATE TABLE history_pages (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;

   -- The layouts and facts that chunks refer to. No chunk that ends after until needs the name.
   CREATE TABLE history_names (
     id INTEGER PRIMARY KEY AUTOINCREMENT, tier TEXT NOT NULL, digest BLOB NOT NULL, until INTEGER NOT NULL,
     deflated BLOB NOT NULL, UNIQUE (tier, digest)
   ) STRICT;
   CREATE INDEX history_names_by_lease ON history_names (tier, until);

   -- The frames that have been stored, as unbroken runs. offsetMs is that of the run's last segment.
   CREATE TABLE history_runs (
     node INTEGER NOT NULL, boot REAL NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
     offsetMs REAL NOT NULL, storedAt INTEGER NOT NULL,
     PRIMARY KEY (node, boot, first)
   ) STRICT, WITHOUT ROWID;

   -- Removed nodes whose chunks are still being deleted.
   CREATE TABLE history_forgotten (node INTEGER PRIMARY KEY) STRICT;

   -- earliest is the first time that was ever put on a shelf, and from keptFrom on nothing has expired.
   CREATE TABLE history_shelves (
     shelf INTEGER PRIMARY KEY, size INTEGER NOT NULL DEFAULT 0, longestMs INTEGER NOT NULL DEFAULT 0,
     earliest INTEGER, keptFrom INTEGER
   ) STRICT;
   INSERT INTO history_shelves (shelf) VALUES (0), (1), (2), (3);

   -- The last time that retention believed.
   CREATE TABLE history_state (trustedTime INTEGER) STRICT;
   INSERT INTO history_state VALUES (NULL);`,
];
