import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import type { Log } from "../../shared/log.ts";
import { messageOf, Refusal } from "../../shared/refusal.ts";

/** An order to stop a service. It stands until the service is in another run than this one. */
export interface Stop {
  run: string;
  automatic: boolean;
}

export interface KnownProcess {
  pid: number;
  writtenAt: number;
  run: string;
}

interface Note {
  stop?: Stop;
  process?: KnownProcess;
  /** The last order to start a service with a pid file: its Unix ms, and the run that it was to replace. */
  start?: { at: number; run: string };
}

const VERSION = 1;

/** Going on without the notes could restart a service that was stopped on purpose. */
function readNotes(path: string): Map<string, Note> {
  if (!existsSync(path)) return new Map();
  try {
    const stored = JSON.parse(readFileSync(path, "utf8")) as { version: unknown; services: Record<string, Note> };
    if (stored.version !== VERSION) throw new Error("it was written by another version of Wakeherd");
    return new Map(Object.entries(stored.services));
  } catch (error) {
    throw new Refusal(`cannot read ${path}: ${messageOf(error)}; remove it to forget which services were stopped`);
  }
}

/** What the agent has learnt about its services that the system would not tell it again after a restart. */
export class ServiceNotes {
  readonly #path: string;
  readonly #log: Log;
  readonly #notes: Map<string, Note>;

  constructor(path: string, log: Log) {
    this.#path = path;
    this.#log = log;
    this.#notes = readNotes(path);
  }

  get(service: string): Note {
    return this.#notes.get(service) ?? {};
  }

  /** A full disk must not stop the watching, so what cannot be saved still holds until the agent ends. */
  update(service: string, change: Note): void {
    this.#notes.set(service, { ...this.get(service), ...change });
    try {
      const text = JSON.stringify({ version: VERSION, services: Object.fromEntries(this.#notes) });
      writeFileSync(`${this.#path}.new`, text, { flush: true, mode: 0o600 });
      renameSync(`${this.#path}.new`, this.#path);
    } catch (error) {
      this.#log.warn(`cannot save ${this.#path}: ${messageOf(error)}`);
    }
  }
}
