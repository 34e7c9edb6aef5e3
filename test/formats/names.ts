import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";
import { enclose } from "../../agent/envelope.ts";
import { saveIdentity } from "../../agent/identity.ts";
import { DiskSpool } from "../../agent/uplink/disk-spool.ts";
import { appendManifest } from "../../collector/backup/archive.ts";
import { HISTORY_SCHEMA } from "../../collector/history/store/schema.ts";
import { PROTOCOL_VERSION } from "../../shared/wire/protocol.ts";
import { formatToken } from "../../shared/wire/token.ts";
import { chunkVersion } from "./chunk-sample.ts";

export const SAMPLES = fileURLToPath(new URL("fixtures", import.meta.url));
export const AGENT_FILES = ["services", "local-rules", "local-actions", "pushed", "held-wakes", "replicas"].map(
  (name) => `${name}.json`,
);

/** The samples of a format, in every version. */
export const samplesOf = (format) => readdirSync(SAMPLES).filter((name) => name.startsWith(`${format}.v`));

/** The version of each format, as found in something that the product has just written. */
export async function currentVersions() {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-"));
  const read = (name) => readFileSync(join(folder, name), "latin1");
  try {
    saveIdentity(folder, {});
    new DiskSpool(folder, console).append({ boot: 1, first: 1, last: 1 }, Uint8Array.of(0));
    const archive = await open(join(folder, "backup"), "a");
    await appendManifest(archive, {}).finally(() => archive.close());
    return {
      wire: PROTOCOL_VERSION,
      token: Number(/\d+/.exec(formatToken({ hosts: [] }))[0]),
      backup: Number(read("backup").split(" ").at(-2)),
      chunks: chunkVersion(),
      spool: read("1-1-1.seg").charCodeAt(4),
      identity: JSON.parse(read("identity.json")).version,
      agent: JSON.parse(enclose(0)).version,
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A stopped collector's version of each subject, and its tables and indexes. It reads a copy; see `changeDatabase`. */
export function layoutOf(path) {
  const folder = mkdtempSync(join(tmpdir(), "wakeherd-"));
  copyFileSync(path, join(folder, "copy.db"));
  const database = new DatabaseSync(join(folder, "copy.db"));
  try {
    const formats = database.prepare("SELECT subject, version FROM formats").all();
    return {
      versions: Object.fromEntries(formats.map(({ subject, version }) => [subject, version])),
      schema: database
        .prepare("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name")
        .all()
        .map(({ sql }) => sql.replaceAll(/--.*|\s+/g, "")),
    };
  } finally {
    database.close();
    rmSync(folder, { recursive: true });
  }
}

/** What each format's present sample is called. The steps of all subjects together grow with any change to a table. */
export function sampleNames(versions, subjects) {
  const steps = Object.values(subjects).reduce((sum, version) => sum + version, 0);
  return {
    wire: `wire.v${versions.wire}.json`,
    token: `token.v${versions.token}.txt`,
    backup: `backup.v${versions.backup}.tables-${String(steps)}.gz`,
    chunks: `chunks.v${versions.chunks}.tables-${HISTORY_SCHEMA.length}.db.gz`,
    spool: `spool.v${versions.spool}.seg`,
    identity: `identity.v${versions.identity}.json`,
    agent: `agent.v${versions.agent}`,
  };
}
