import { closeSync, constants, fdatasyncSync, fstatSync, openSync, readSync, writeFileSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import type { CommandResult } from "../../shared/action.ts";
import { syncFolder } from "../../shared/durable-file.ts";
import { Refusal } from "../../shared/refusal.ts";
import { contentOf, enclose } from "../envelope.ts";

interface Entry {
  sequence: number;
  result: CommandResult;
}

const SLOT_BYTES = 4096;
export const LEDGER_SLOTS = 512;

/** Shortens the texts until the entry fits its slot. */
function encodeSlot(entry: Entry): Buffer {
  const { reason, output } = entry.result;
  const line = enclose(entry);
  if (Buffer.byteLength(line) < SLOT_BYTES) {
    const slot = Buffer.alloc(SLOT_BYTES, " ").fill("\n", SLOT_BYTES - 1);
    slot.write(line);
    return slot;
  }
  if (output) entry.result.output = output.slice(Math.ceil(output.length / 4));
  else if (reason) entry.result.reason = reason.slice(0, Math.floor(reason.length / 2));
  else throw new Error("the key is too long");
  return encodeSlot(entry);
}

/**
 * The latest results by key, in a ring of lines of one size. The file has its full size from the start, so a command
 * that is meant to free a full disk can still be recorded, and so run.
 */
export class Ledger {
  /** Entries that could not be read. One that a power cut tore is harmless: nothing was done on the strength of it. */
  damaged = 0;
  readonly #descriptor: number;
  readonly #entries = new Map<string, Entry>();
  #sequence = 0;

  constructor(path: string) {
    this.#descriptor = openSync(path, constants.O_RDWR | constants.O_CREAT, 0o600);
    try {
      this.#load(path);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get(key: string): CommandResult | undefined {
    return this.#entries.get(key)?.result;
  }

  /** Durable when it returns. It may shorten the result's texts, so that a repeat is answered with the same. */
  record(result: CommandResult): void {
    const entry = { sequence: this.#sequence++, result };
    const slot = encodeSlot(entry);
    this.#remember(entry);
    const written = writeSync(this.#descriptor, slot, 0, SLOT_BYTES, (entry.sequence % LEDGER_SLOTS) * SLOT_BYTES);
    if (written < SLOT_BYTES) throw new Error("the disk is full");
    fdatasyncSync(this.#descriptor);
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #remember(entry: Entry): void {
    this.#entries.delete(entry.result.key);
    this.#entries.set(entry.result.key, entry);
    for (const [key, { sequence }] of this.#entries) {
      if (sequence > entry.sequence - LEDGER_SLOTS) break;
      this.#entries.delete(key);
    }
  }

  #load(path: string): void {
    const slot = Buffer.alloc(SLOT_BYTES);
    const entries: Entry[] = [];
    // This leaves the descriptor at the file's end.
    while (readSync(this.#descriptor, slot) === SLOT_BYTES) {
      if (slot[0] === 0 && slot[SLOT_BYTES - 1] === 0) continue;
      try {
        entries.push(contentOf(slot.toString()) as Entry);
      } catch (error) {
        if (error instanceof Refusal) throw new Refusal(`${path}: ${error.message}`);
        this.damaged++;
      }
    }
    for (const entry of entries.sort((a, b) => a.sequence - b.sequence)) this.#remember(entry);
    this.#sequence = (entries.at(-1)?.sequence ?? -1) + 1;

    const missing = LEDGER_SLOTS * SLOT_BYTES - fstatSync(this.#descriptor).size;
    if (missing <= 0) return;
    writeFileSync(this.#descriptor, Buffer.alloc(missing), { flush: true });
    syncFolder(dirname(path));
  }
}
