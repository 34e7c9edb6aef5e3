// One file a segment, named ORDER-BOOT-FIRST.seg: "WHSP", a format version, then records. A record is its length, a
// CRC-32 of the rest, the sequence number of its last frame (each 4 bytes, little-endian), and whole frames.
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import type { Log } from "../../shared/log.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";
import type { SegmentSpan } from "../../shared/wire/segment.ts";
import type { Spool, SpooledSegment } from "./outbox.ts";

const VERSION = 1;
const HEADER = Buffer.from([...Buffer.from("WHSP"), VERSION]);
const RECORD_HEADER_BYTES = 12;

const keyOf = ({ boot, first }: Pick<SegmentSpan, "boot" | "first">): string => `${boot}-${first}`;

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
        const segment = { boot, first, last: first };
        this.#order = order;
        this.#files.set(keyOf(segment), { path: join(this.#folder, name), length: 0, torn: false });
        const kept = this.read(segment);
        if (!kept) this.remove(segment);
        return kept ? [{ boot, first, last: kept.last, size: kept.bytes.length }] : [];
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
    record.writeUInt32LE(crc32(record.subarray(8)), 4);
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
    let content: Buffer;
    try {
      content = readFileSync(path);
    } catch (error) {
      this.#log.warn(`a part of the spool is lost: ${messageOf(error)}`);
      return undefined;
    }
    const version = content.subarray(0, 4).equals(HEADER.subarray(0, 4)) ? content[4] : undefined;
    if (version !== undefined && version > VERSION) {
      throw new Refusal(`${path} is in spool format ${version}, but this Wakeherd reads up to ${VERSION}; upgrade it`);
    }
    const parts: Buffer[] = [];
    let last = 0;
    let at = HEADER.length;
    while (version === VERSION && at + RECORD_HEADER_BYTES <= content.length) {
      const end = at + RECORD_HEADER_BYTES + content.readUInt32LE(at);
      if (end > content.length || crc32(content.subarray(at + 8, end)) !== content.readUInt32LE(at + 4)) break;
      parts.push(content.subarray(at + RECORD_HEADER_BYTES, end));
      last = content.readUInt32LE(at + 8);
      at = end;
    }
    if (at !== content.length) this.#log.warn(`${path} is damaged from byte ${at}; the readings before that are kept`);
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
}
