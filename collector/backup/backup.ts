import { existsSync, readdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import manifest from "../../package.json" with { type: "json" };
import { syncFolder } from "../../shared/durable-file.ts";
import { Refusal } from "../../shared/refusal.ts";
import { DAMAGE_REMEDY, isDamage } from "../storage/database.ts";
import { appendManifest, readManifest, transfer, unpack, type Manifest } from "./archive.ts";
import { checkRoom, contentsOf, DATABASE, refusalOf } from "./folder.ts";
import { salvage } from "./salvage.ts";

/** How long to wait for a collector that is starting or stopping. */
const BUSY_MS = 30_000;
const DAMAGED = "the database is damaged, so no backup was made";

export interface BackupJson extends Manifest {
  file: string;
  bytes: number;
  /** The tables of which a salvage could not read all. */
  lossIn: string[];
}

function filesUnder(dataDir: string, path: string): string[] {
  const stats = statSync(join(dataDir, path), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.isFile() ? [path] : [];
  return readdirSync(join(dataDir, path)).flatMap((name) => filesUnder(dataDir, `${path}/${name}`));
}

/** One read transaction on a connection of its own: the collector goes on writing, and is asked for nothing. */
function snapshot(
  source: string,
  target: string,
  otherBytes: number,
  salvages: boolean,
): { nodes: number; lossIn: string[] } {
  let lossIn: string[] = [];
  const live = new DatabaseSync(source, { timeout: BUSY_MS });
  try {
    const { bytes } = live
      .prepare(
        "SELECT (page_count - freelist_count) * page_size AS bytes FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
      )
      .get() as { bytes: number };
    checkRoom(dirname(target), bytes + otherBytes);
    if (salvages) lossIn = salvage(live, target);
    else live.prepare("VACUUM INTO ?").run(target);
  } catch (error) {
    throw isDamage(error) && !salvages ? new Refusal(`${DAMAGED}; ${DAMAGE_REMEDY}`) : error;
  } finally {
    live.close();
  }
  const copy = new DatabaseSync(target, { readOnly: true });
  try {
    const { quick_check: verdict } = copy.prepare("PRAGMA quick_check(1)").get() as { quick_check: string };
    if (verdict !== "ok") throw new Refusal(`${DAMAGED}: ${verdict}`);
    return { lossIn, ...(copy.prepare("SELECT count(*) AS nodes FROM nodes").get() as { nodes: number }) };
  } finally {
    copy.close();
  }
}

async function write(dataDir: string, partial: string, salvages: boolean): Promise<Manifest & { lossIn: string[] }> {
  const madeAt = new Date().toISOString();
  const others = contentsOf(dataDir)
    .filter((name) => ![DATABASE, `${DATABASE}-wal`, `${DATABASE}-shm`].includes(name))
    .flatMap((name) => filesUnder(dataDir, name));
  const otherBytes = others.reduce(
    (sum, path) => sum + (statSync(join(dataDir, path), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );
  // It holds the CA's key from its first byte on.
  writeFileSync(partial, "", { mode: 0o600, flag: "wx" });
  const { nodes, lossIn } = snapshot(join(dataDir, DATABASE), partial, otherBytes, salvages);

  const archive = await open(partial, "a+");
  try {
    const files = [{ path: DATABASE, mode: 0o600, ...(await transfer(archive, 0, Infinity)) }];
    for (const path of others) {
      // The database may have taken minutes, in which a rule file can be deleted.
      if (!existsSync(join(dataDir, path))) continue;
      const file = await open(join(dataDir, path));
      try {
        files.push({ path, mode: (await file.stat()).mode & 0o777, ...(await transfer(file, 0, Infinity, archive)) });
      } finally {
        await file.close();
      }
    }
    await appendManifest(archive, { madeAt, host: hostname(), version: manifest.version, nodes, files });
    await archive.sync();
    const written = await readManifest(archive, partial);
    await unpack(archive, partial, written);
    return { ...written, lossIn };
  } finally {
    await archive.close();
  }
}

function fileFor(dataDir: string, target: string, force: boolean): string {
  const isFolder = target.endsWith("/") || statSync(target, { throwIfNoEntry: false })?.isDirectory();
  const time = new Date().toISOString().replaceAll(/[-:]|\.\d+/g, "");
  const file = resolve(isFolder ? join(target, `wakeherd-${time}.backup`) : target);
  if (!existsSync(dirname(file))) throw new Refusal(`there is no folder ${dirname(file)}; make it first`);
  if (`${realpathSync(dirname(file))}${sep}`.startsWith(`${realpathSync(dataDir)}${sep}`)) {
    throw new Refusal("a backup in the data folder would be lost with it, and be part of the next; put it elsewhere");
  }
  const present = statSync(file, { throwIfNoEntry: false });
  if (present && !present.isFile()) throw new Refusal(`${file} is not a regular file; name a file or a folder`);
  if (present && !force) throw new Refusal(`${file} exists; name another file, or replace it with --force`);
  return file;
}

/** Writes a data folder into one file, which appears only once it is whole and has been read back. */
export async function backUp(dataDir: string, target: string, force: boolean, salvages = false): Promise<BackupJson> {
  let partial: string | undefined;
  try {
    if (!statSync(join(dataDir, DATABASE), { throwIfNoEntry: false })?.size) {
      throw new Refusal(`${dataDir} holds no collector's data; name its data folder with --data`);
    }
    const file = fileFor(dataDir, target, force);
    const written = await write(dataDir, (partial = `${file}.${process.pid}.partial`), salvages);
    renameSync(partial, file);
    syncFolder(dirname(file));
    return { file, bytes: statSync(file).size, ...written };
  } catch (error) {
    if (partial) rmSync(partial, { force: true });
    throw refusalOf(`back up ${dataDir}`, error);
  }
}
