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
   -- Each shelf's final chunks follow each other in its pages. used counts the bytes of those that still exist.
   CREATE TABLE history_pages (id INTEGER PRIMARY KEY, used INTEGER NOT NULL, bytes BLOB NOT NULL) STRICT;

   -- The layouts and facts that chunks refer to. No chunk that ends after until needs the name.
   CREATE TABLE history_names (
     id INTEGER PRIMARY KEY AUTOINCREMENT, kind INTEGER NOT NULL, digest BLOB NOT NULL, until INTEGER NOT NULL,
     deflated BLOB NOT NULL, UNIQUE (kind, digest)
   ) STRICT;
   CREATE INDEX history_names_by_lease ON history_names (kind, until);

   -- The frames that have been stored, as unbroken runs. offsetMs is that of the run's last segment.
   CREATE TABLE history_runs (
     node INTEGER NOT NULL, boot REAL NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
     offsetMs REAL NOT NULL, storedAt INTEGER NOT NULL,
     PRIMARY KEY (node, boot, first)
   ) STRICT, WITHOUT ROWID;

   -- Removed nodes whose chunks are still being deleted.
   CREATE TABLE history_forgotten (node INTEGER PRIMARY KEY) STRICT;

   -- earliest is the first time that was ever put on a shelf, and from keptFrom on nothing has expired.
   -- written is the id of its next final chunk.
   CREATE TABLE history_shelves (
     shelf INTEGER PRIMARY KEY, size INTEGER NOT NULL DEFAULT 0, longestMs INTEGER NOT NULL DEFAULT 0,
     earliest INTEGER, keptFrom INTEGER, written INTEGER NOT NULL DEFAULT 1
   ) STRICT;
   INSERT INTO history_shelves (shelf) VALUES (0), (1), (2), (3);

   -- The last time that retention believed.
   CREATE TABLE history_state (trustedTime INTEGER) STRICT;
   INSERT INTO history_state VALUES (NULL);`,
];
