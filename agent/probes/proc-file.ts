import { closeSync, openSync, readSync, statfsSync } from "node:fs";
import { dirname } from "node:path";

/** procfs, sysfs and both kinds of cgroup, whose files are made anew for each read. */
const KERNEL_TYPES = new Set([0x9fa0, 0x62656572, 0x27e0eb, 0x63677270]);
const MOST_BYTES = 64 * 1024 * 1024;
const SMALLEST_PAGE = 4096;
const NEWLINE = 10;
const SPACE = 32;
const TAB = 9;
const DOT = 46;
const ZERO = 48;

/** Whether its files can be kept open. Elsewhere a rename may replace one, which a kept descriptor would never see. */
export function isKernelFolder(folder: string): boolean {
  return KERNEL_TYPES.has(statfsSync(folder).type);
}

/** A line's start, such as `MemFree:`, with the place where it was last found. */
export interface LineKey {
  readonly bytes: Buffer;
  at: number;
}

export function lineKey(start: string): LineKey {
  return { bytes: Buffer.from(`\n${start}`), at: 0 };
}

/** A file of /proc, read again and again into one buffer, with a cursor that parses numbers without making strings. */
export class ProcFile {
  readonly path: string;
  /** The content lies from 1 to `end`, with a newline on either side, so that no scan needs another bound. */
  bytes: Buffer;
  end = 1;
  at = 1;
  /** How many reads have succeeded. */
  reads = 0;
  /** What rounding took from the last number that was 2^53 or more. */
  remainder = 0;
  readonly #longestLine: number;
  #descriptor = -1;
  #staysOpen = false;

  /** Files that are each parsed before the next is read can share `bytes`, which must start with a newline. */
  constructor(path: string, longestLine = 1024, bytes: Buffer = Buffer.alloc(SMALLEST_PAGE, NEWLINE)) {
    this.bytes = bytes;
    this.path = path;
    this.#longestLine = longestLine;
  }

  /** Reads the whole file and puts the cursor at its start. */
  read(): void {
    this.at = this.end = 1;
    try {
      if (this.#descriptor < 0) {
        this.#descriptor = openSync(this.path, "r");
        this.#staysOpen = isKernelFolder(dirname(this.path));
      }
      this.end = this.#fill();
    } catch (error) {
      this.close();
      throw error;
    }
    if (!this.#staysOpen) this.close();
    this.bytes[this.end] = NEWLINE;
    this.reads++;
  }

  /** Like `read`, for a file that may be missing or closed to this account. It then has no content. */
  tryRead(): boolean {
    try {
      this.read();
      return true;
    } catch {
      this.bytes[1] = NEWLINE;
      return false;
    }
  }

  #fill(): number {
    for (let end = 1; ;) {
      const room = this.bytes.length - 1 - end;
      const count = readSync(this.#descriptor, this.bytes, end, room, end - 1);
      end += count;
      // The kernel hands over whole lines, up to a page a call. So a short read is the last one only if another line
      // would have fitted, and knowing that saves a system call.
      if (count === 0 || (count < room && count + this.#longestLine < SMALLEST_PAGE)) return end;
      if (count < room) continue;
      if (end >= MOST_BYTES - 1) throw new Error(`${this.path} is longer than the limit of 64 MiB`);
      this.bytes = Buffer.concat([this.bytes], 2 * this.bytes.length);
    }
  }

  close(): void {
    if (this.#descriptor >= 0) closeSync(this.#descriptor);
    this.#descriptor = -1;
  }

  text(encoding: "utf8" | "latin1" = "utf8"): string {
    return this.bytes.toString(encoding, 1, this.end);
  }

  /** Moves past `expected` if that is what comes next. */
  take(expected: Uint8Array): boolean {
    const { bytes, at } = this;
    const { length } = expected;
    if (at + length > this.end + 1) return false;
    for (let index = 0; index < length; index++) if (bytes[at + index] !== expected[index]) return false;
    this.at = at + length;
    return true;
  }

  /** Moves past a line's key, wherever it is. It is nearly always where it was the last time. */
  seek(key: LineKey): boolean {
    this.at = key.at;
    if (this.take(key.bytes)) return true;
    this.at = key.at = Math.max(0, this.bytes.subarray(0, this.end).indexOf(key.bytes));
    return this.take(key.bytes);
  }

  /** The number after a line's key, or NaN. */
  numberAfter(key: LineKey): number {
    return this.seek(key) ? this.number() : NaN;
  }

  nextLine(): void {
    this.at = this.bytes.indexOf(NEWLINE, this.at) + 1;
  }

  /** The line's next whole number, or NaN if something else comes next. */
  number(): number {
    const { bytes } = this;
    let { at } = this;
    let byte = bytes[at]!;
    while (byte === SPACE || byte === TAB) byte = bytes[++at]!;
    const start = at;
    let value = 0;
    for (; byte >= ZERO && byte <= ZERO + 9; byte = bytes[++at]!) value = value * 10 + (byte - ZERO);
    this.at = at;
    // Of a word such as 0x1f or 12,5, the first digits are not the value.
    if (at === start || (byte > SPACE && byte !== DOT)) return NaN;
    return value <= Number.MAX_SAFE_INTEGER ? value : this.#largeNumber(start);
  }

  #largeNumber(start: number): number {
    // The kernel's counters have 64 bits, which is 20 digits.
    if (this.at - start > 20) return NaN;
    const exact = BigInt(this.bytes.toString("latin1", start, this.at));
    const rounded = Number(exact);
    this.remainder = Number(exact - BigInt(rounded));
    return rounded;
  }

  /** The line's next decimal number, such as 0.21, in whole hundredths. */
  hundredths(): number {
    const whole = this.number() * 100;
    if (this.bytes[this.at] !== DOT) return whole;
    const start = ++this.at;
    if (this.bytes[start]! <= SPACE) return NaN;
    const fraction = this.number();
    return whole + Math.round((fraction * 100) / 10 ** (this.at - start));
  }
}
