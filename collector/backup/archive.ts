// A backup is its files one after another, a manifest in JSON, the manifest's SHA-256, and a last line that gives the
// format and the manifest's length. With the list at the end, SQLite can write the database straight into place.
import { createHash } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import * as z from "zod";
import { Refusal } from "../../shared/refusal.ts";

const FORMAT = 1;
const LAST_LINE = /^wakeherd-backup (\d{4}) (\d{10})\n$/;
const LAST_LINE_BYTES = 32;
const DIGEST_BYTES = 32;
const MOST_MANIFEST_BYTES = 16 * 1024 * 1024;
const PIECE_BYTES = 1024 * 1024;

const isInside = (path: string): boolean => path.split("/").every((part) => !["", ".", ".."].includes(part));

const manifestSchema = z.object({
  madeAt: z.iso.datetime(),
  host: z.string(),
  version: z.string(),
  nodes: z.int(),
  files: z.array(
    z.object({ path: z.string().refine(isInside), mode: z.int(), bytes: z.int().min(0), sha256: z.hex() }),
  ),
});

export type Manifest = z.output<typeof manifestSchema>;

const sha256 = (bytes: Buffer): Buffer => createHash("sha256").update(bytes).digest();

/** Reads up to `most` bytes from `start`, and adds them to the end of `target` if there is one. */
export async function transfer(
  source: FileHandle,
  start: number,
  most: number,
  target?: FileHandle,
): Promise<{ bytes: number; sha256: string }> {
  const hash = createHash("sha256");
  const buffer = Buffer.allocUnsafe(PIECE_BYTES);
  let bytes = 0;
  while (bytes < most) {
    const { bytesRead } = await source.read(buffer, 0, Math.min(PIECE_BYTES, most - bytes), start + bytes);
    if (bytesRead === 0) break;
    hash.update(buffer.subarray(0, bytesRead));
    await target?.appendFile(buffer.subarray(0, bytesRead));
    bytes += bytesRead;
  }
  return { bytes, sha256: hash.digest("hex") };
}

export async function appendManifest(archive: FileHandle, manifest: Manifest): Promise<void> {
  const json = Buffer.from(JSON.stringify(manifest));
  const line = `wakeherd-backup ${String(FORMAT).padStart(4, "0")} ${String(json.length).padStart(10, "0")}\n`;
  await archive.appendFile(Buffer.concat([json, sha256(json), Buffer.from(line)]));
}

export async function readManifest(archive: FileHandle, name: string): Promise<Manifest> {
  const stats = await archive.stat();
  const before = async (end: number, length: number): Promise<Buffer> =>
    end < length ? Buffer.alloc(0) : (await archive.read(Buffer.alloc(length), 0, length, end - length)).buffer;
  const line = stats.isFile() ? (await before(stats.size, LAST_LINE_BYTES)).toString("latin1") : "";
  const [, format, length] = (LAST_LINE.exec(line) ?? []).map(Number);
  if (format === undefined || length === undefined) {
    throw new Refusal(`${name} is not a file from \`wakeherd backup\`, or has been cut short or compressed`);
  }
  if (format !== FORMAT) {
    throw new Refusal(`${name} is a backup in format ${format}, but this Wakeherd reads ${FORMAT}; upgrade it`);
  }
  const end = stats.size - LAST_LINE_BYTES - DIGEST_BYTES;
  const json = await before(end, Math.min(length, MOST_MANIFEST_BYTES));
  const isWhole = sha256(json).equals(await before(end + DIGEST_BYTES, DIGEST_BYTES));
  const manifest = isWhole ? manifestSchema.safeParse(JSON.parse(json.toString())).data : undefined;
  if (manifest?.files.reduce((sum, { bytes }) => sum + bytes, length) === end) return manifest;
  throw new Refusal(`${name} is damaged: its list of files is not as it was written; use another copy`);
}

/** Checks every file against its checksum. With `create`, it writes each out as well. */
export async function unpack(
  archive: FileHandle,
  name: string,
  { files }: Manifest,
  create?: (file: Manifest["files"][number]) => Promise<FileHandle>,
): Promise<void> {
  let start = 0;
  for (const file of files) {
    const target = await create?.(file);
    try {
      if ((await transfer(archive, start, file.bytes, target)).sha256 !== file.sha256) {
        throw new Refusal(`${name} is damaged: ${file.path} is not as it was written; use another copy`);
      }
      await target?.sync();
    } finally {
      await target?.close();
    }
    start += file.bytes;
  }
}
