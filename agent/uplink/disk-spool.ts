// One file a segment, named ORDER-BOOT-FIRST.seg: "WHSP", a format version, then records. A record is its length, a
// CRC-32 of the rest, the sequence number of its last frame (each 4 bytes, little-endian), and whole frames.
// The CRC starts from the record's offset, so that one in the wrong place counts as damage.
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import type { Log } from "../../shared/log.ts";
import { messageOf } from "../../shared/refusal.ts";
import type { SegmentSpan } from "../../shared/wire/segment.ts";
import type { Spool, SpooledSegment } from "./outbox.ts";

const VERSION = 1;
const HEADER = Buffer.from([...Buffer.from("WHSP"), VERSION]);
const RECORD_HEADER_BYTES = 12;

const keyOf = ({ boot, first }: Pick<SegmentSpan, "boot" | "first">): string => `${boot}-${first}`;

interface Records {
  /** The frames before any damage. Those after it are changes to values that are lost. */
  parts: Buffer[];
  last: number;
  /** If there is damage: the last frame that the file is known to have had, or 0. */
  lastLost?: number;
}

function recordsIn(content: Buffer): Records {
  const records: Records = { parts: [], last: 0 };
  let at = HEADER.length;
  while (at + RECORD_HEADER_BYTES <= content.length) {
    const end = at + RECORD_HEADER_BYTES + content.readUInt32LE(at);
    if (end > content.length) break;
    const last = content.readUInt32LE(at + 8);
    if (crc32(content.subarray(at + 8, end), at) !== content.readUInt32LE(at + 4)) records.lastLost ??= 0;
    else if (records.lastLost !== undefined) records.lastLost = last;
    else {
      records.parts.push(content.subarray(at + RECORD_HEADER_BYTES, end));
      records.last = last;
    }
    at = end;
  }
  if (at !== content.length || records.parts.length === 0) records.lastLost ??= 0;
  return records;
}

export class DiskSpool implements Spool {
  readonly #folder: string;
  readonly #log: Log;
  /** `length` is how much of the file is known to be good; `torn` marks one that a failed write may have left longer. */
  readonly #files = new Map<string, { path: string; length: number; torn: boolean }>();
  #order = 0;

  constructor(folder: string, log: Log) {
    this.#folder = folder;
    this.#log = log;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  recover(): SpooledSegment[] {
    const names = readdirSync(this.#folder).flatMap((name) => {
      const [order, boot, first] = /^(\d+)-(\d+)-(\d+)\.seg$/.exec(name)?.slice(1).map(Number) ?? [];
      return order === undefined ? [] : [{ name, order, boot: boot!, first: first! }];
    });
    return names
      .sort((a, b) => a.order - b.order)
      .flatMap(({ name, order, boot, first }) => {
        const path = join(this.#folder, name);
        this.#order = order;
        const records = this.#load(path);
        if (!records) return [];
        this.#files.set(keyOf({ boot, first }), { path, length: 0, torn: false });
        const { parts, last, lastLost } = records;
        const size = parts.reduce((sum, part) => sum + part.length, 0);
        // It still claims the frames that are lost, so that the replay counts them as dropped.
        return [{ boot, first, last: lastLost === undefined ? last : Math.max(first, last + 1, lastLost), size }];
      });
  }

  append(segment: SegmentSpan, bytes: Uint8Array): boolean {
    const key = keyOf(segment);
    const file = this.#files.get(key) ?? {
      path: join(this.#folder, `${++this.#order}-${key}.seg`),
      length: 0,
      torn: false,
    };
    this.#files.set(key, file);
    const record = Buffer.concat([Buffer.alloc(RECORD_HEADER_BYTES), bytes]);
    record.writeUInt32LE(bytes.length, 0);
    record.writeUInt32LE(segment.last, 8);
    record.writeUInt32LE(crc32(record.subarray(8), file.length || HEADER.length), 4);
    const added = file.length === 0 ? Buffer.concat([HEADER, record]) : record;
    try {
      if (file.torn && file.length > 0) truncateSync(file.path, file.length);
      appendFileSync(file.path, added, { mode: 0o600, flag: file.length === 0 ? "w" : "a" });
      Object.assign(file, { length: file.length + added.length, torn: false });
      return true;
    } catch (error) {
      file.torn = true;
      this.#log.warn(`cannot write to the spool, so readings wait in memory: ${messageOf(error)}`);
      return false;
    }
  }

  read(segment: SegmentSpan): { last: number; bytes: Uint8Array } | undefined {
    const path = this.#files.get(keyOf(segment))?.path ?? "";
    const records = this.#load(path);
    if (!records) return undefined;
    const { parts, last, lastLost } = records;
    if (lastLost !== undefined) {
      this.#log.warn(`${path} is damaged; frames kept from its start: ${Math.max(0, last - segment.first + 1)}`);
    }
    return parts.length > 0 ? { last, bytes: Buffer.concat(parts) } : undefined;
  }

  remove(segment: SegmentSpan): void {
    const file = this.#files.get(keyOf(segment));
    this.#files.delete(keyOf(segment));
    try {
      if (file) rmSync(file.path, { force: true });
    } catch (error) {
      this.#log.warn(`cannot clear the spool: ${messageOf(error)}`);
    }
  }

  #load(path: string): Records | undefined {
    let content: Buffer;
    try {
      content = readFileSync(path);
    } catch (error) {
      this.#log.warn(`a part of the spool cannot be read: ${messageOf(error)}`);
      return undefined;
    }
    const version = content.subarray(0, 4).equals(HEADER.subarray(0, 4)) ? content[4] : undefined;
    if (version === undefined || version <= VERSION) return recordsIn(content);
    // Ending the agent over it would cost all monitoring of the node, and this one byte has no checksum.
    this.#log.error(`${path} is in spool format ${version}, which needs a newer Wakeherd; it is left as it is`);
    return undefined;
  }
}
