import { lchownSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, statSync } from "node:fs";
import { open, type FileHandle } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import own from "../../package.json" with { type: "json" };
import { syncFolder } from "../../shared/durable-file.ts";
import { Refusal } from "../../shared/refusal.ts";
import { claimDataFolder } from "../storage/data-folder.ts";
import { readManifest, unpack, type Manifest } from "./archive.ts";
import { checkRoom, contentsOf, DATABASE, refusalOf, REPLACED, STAGE } from "./folder.ts";
import { reconcile } from "./reconcile.ts";

export interface RestoreJson extends Manifest {
  data: string;
  /** The folder that holds what was there before, if anything was. */
  replaced: string | null;
}

async function reading<Result>(
  file: string,
  deed: string,
  use: (archive: FileHandle, manifest: Manifest) => Promise<Result>,
) {
  let archive: FileHandle | undefined;
  try {
    archive = await open(file);
    return await use(archive, await readManifest(archive, file));
  } catch (error) {
    throw refusalOf(`${deed} ${file}`, error);
  } finally {
    await archive?.close();
  }
}

export function checkBackup(file: string): Promise<Manifest> {
  return reading(file, "check", async (archive, manifest) => {
    await unpack(archive, file, manifest);
    return manifest;
  });
}

function claim(dataDir: string): { release(): void } {
  try {
    const folder = claimDataFolder(dataDir);
    // Claiming makes an empty database where there is none.
    if (statSync(folder.databasePath).size === 0) rmSync(folder.databasePath);
    return folder;
  } catch (error) {
    throw error instanceof Refusal ? new Refusal(`a collector is running on ${dataDir}; stop it first`) : error;
  }
}

/** Root restores for the collector's account, whose folder it is. */
function handOver(dataDir: string, paths: string[]): void {
  const { uid, gid } = statSync(dataDir);
  if (process.getuid?.() === 0) for (const path of paths) lchownSync(join(dataDir, path), uid, gid);
}

/** Renames all, or none. */
function moveAll(moves: readonly (readonly [from: string, to: string])[]): void {
  let done = 0;
  try {
    for (; done < moves.length; done++) renameSync(...moves[done]!);
  } catch (error) {
    for (const [from, to] of moves.slice(0, done).reverse()) renameSync(to, from);
    throw error;
  }
}

function swapIn(dataDir: string, stage: string): string | null {
  const old = contentsOf(dataDir);
  const fresh = readdirSync(stage).map((name) => [join(stage, name), join(dataDir, name)] as const);
  const replaced = old.length > 0 ? join(dataDir, REPLACED + new Date().toISOString().replaceAll(/[-:]/g, "")) : null;
  if (replaced) mkdirSync(replaced, { mode: 0o700 });
  try {
    moveAll([...old.map((name) => [join(dataDir, name), join(replaced!, name)] as const), ...fresh]);
  } catch (error) {
    if (replaced) rmdirSync(replaced);
    throw error;
  }
  for (const folder of replaced ? [replaced, dataDir] : [dataDir]) syncFolder(folder);
  return replaced;
}

/** Unpacks and checks everything beside what the folder holds, and only then changes places with it. */
export function restore(file: string, folder: string, force: boolean): Promise<RestoreJson> {
  const dataDir = resolve(folder);
  const stage = join(dataDir, STAGE);
  return reading(file, "restore", async (archive, manifest) => {
    if (manifest.version.localeCompare(own.version, "en", { numeric: true }) > 0) {
      throw new Refusal(`${file} was made by Wakeherd ${manifest.version}, and this is ${own.version}; upgrade it`);
    }
    const lock = claim(dataDir);
    try {
      handOver(dataDir, ["collector.lock"]);
      const present = contentsOf(dataDir);
      if (present.length > 0 && !present.some((name) => name.startsWith(DATABASE) || name === "ca.crt")) {
        throw new Refusal(`${dataDir} holds files that are not a collector's; name an empty folder with --data`);
      }
      if (!force && present.length > 0) {
        throw new Refusal(`${dataDir} holds data; name an empty folder, or set that data aside with --force`);
      }
      rmSync(stage, { recursive: true, force: true });
      checkRoom(dataDir, (await archive.stat()).size);
      await unpack(archive, file, manifest, ({ path, mode }) => {
        mkdirSync(dirname(join(stage, path)), { recursive: true, mode: 0o700 });
        return open(join(stage, path), "ax", mode & 0o777);
      });
      reconcile(join(stage, DATABASE), manifest.madeAt, Date.now());
      const staged = readdirSync(stage, { recursive: true, encoding: "utf8" }).map((path) => join(STAGE, path));
      handOver(dataDir, staged);
      return { data: dataDir, replaced: swapIn(dataDir, stage), ...manifest };
    } finally {
      rmSync(stage, { recursive: true, force: true });
      lock.release();
    }
  });
}
