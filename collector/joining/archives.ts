import { createReadStream } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { installPath } from "../../shared/install.ts";
import { assertPortableNode, nodeLicenceFile } from "../../shared/node-runtime.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";

const AGENT_FILES = ["package.json", "LICENSE"];
const AGENT_FOLDERS = ["bin", "dist", "systemd", "docs", "examples", "schemas"];
const KEPT_MS = 10 * 60_000;

/** Gzipped bytes, in pieces that are each quick to encrypt. */
export interface Zipped {
  pieces: Buffer[];
  bytes: number;
}

/** Zipped once for all the hosts of a rollout, off the main thread, and dropped when nobody has asked for a while. */
export class Archive {
  readonly #source: () => AsyncIterable<Buffer | string>;
  #zipped: Promise<Zipped> | undefined;
  #expiry: NodeJS.Timeout | undefined;

  constructor(source: () => AsyncIterable<Buffer | string>) {
    this.#source = source;
  }

  read(): Promise<Zipped> {
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(() => (this.#zipped = undefined), KEPT_MS).unref();
    return (this.#zipped ??= this.#zip().catch((error: unknown) => {
      this.#zipped = undefined;
      throw error;
    }));
  }

  async #zip(): Promise<Zipped> {
    const zipped: Zipped = { pieces: [], bytes: 0 };
    // Higher levels take three times as long, to save a tenth.
    await pipeline(this.#source(), createGzip({ level: 2, chunkSize: 256 * 1024 }), async (pieces) => {
      for await (const piece of pieces as AsyncIterable<Buffer>) {
        zipped.pieces.push(piece);
        zipped.bytes += piece.length;
      }
    });
    return zipped;
  }
}

/** Why the running Node cannot be handed to other machines, if there is a reason. */
export function runtimeObjection(): string | undefined {
  try {
    assertPortableNode();
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** The Node that is running, even if an upgrade has replaced its file since. */
export function runtimeBytes(): AsyncIterable<Buffer> {
  return createReadStream("/proc/self/exe", { highWaterMark: 1024 * 1024 });
}

async function fileLine(name: string, path: string): Promise<string> {
  const mode = (await stat(path)).mode & 0o100 ? 0o755 : 0o644;
  return `${JSON.stringify({ name, mode, content: await readFile(path, "base64") })}\n`;
}

/** What an agent needs of this installation, as one line of JSON a file. */
export async function* packageLines(): AsyncIterable<string> {
  const root = installPath("");
  for (const name of AGENT_FILES) yield fileLine(name, join(root, name));
  for (const folder of AGENT_FOLDERS) {
    for (const entry of await readdir(join(root, folder), { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      const name = relative(root, path);
      if (entry.isFile() && !name.startsWith("dist/web/")) yield fileLine(name, path);
    }
  }
  try {
    yield fileLine("runtime/LICENSE", nodeLicenceFile());
  } catch (error) {
    // Minimal systems drop /usr/share/doc, and this copy stays within its owner's fleet.
    if (!(error instanceof Refusal)) throw error;
  }
}
