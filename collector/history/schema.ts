export const HISTORY_SCHEMA = [
  `CREATE TABLE history_blocks (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;

   -- position and length place a chunk among the blocks; boot, first and last name its segment.
   CREATE TABLE history_chunks (
     position INTEGER PRIMARY KEY, length INTEGER NOT NULL,
     node INTEGER NOT NULL, boot REAL NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
     offsetMs REAL NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL
   ) STRICT;
   CREATE UNIQUE INDEX history_by_segment ON history_chunks (node, boot, first);
   CREATE INDEX history_by_node ON history_chunks (node, end);
   CREATE INDEX history_by_age ON history_chunks (end);

   CREATE TABLE history_layouts (
     id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, until INTEGER NOT NULL, text TEXT NOT NULL
   ) STRICT;
   CREATE INDEX history_layouts_by_lease ON history_layouts (until);

   -- Removed nodes whose chunks are still being deleted.
   CREATE TABLE history_forgotten (node INTEGER PRIMARY KEY) STRICT;

   -- longestMs is the most time that any chunk spans; trustedTime is the last time that retention believed.
   CREATE TABLE history_state (longestMs INTEGER NOT NULL, trustedTime INTEGER) STRICT;
   INSERT INTO history_state VALUES (0, NULL);`,
];
