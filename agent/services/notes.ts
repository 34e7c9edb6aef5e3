import { writeFileSync } from "node:fs";
import type { Log } from "../../shared/log.ts";
import { Stored } from "../stored.ts";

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
  /** The notes were lost, so it is not known whether the service had been stopped on purpose. */
  isForgotten?: boolean;
}

/** What the agent has learnt about its services that the system would not tell it again after a restart. */
export class ServiceNotes {
  readonly #file: Stored<Record<string, Note>>;
  readonly #notes: Map<string, Note>;

  constructor(path: string, services: readonly string[], log: Log) {
    this.#file = new Stored(path, log);
    this.#notes = new Map(Object.entries(this.#file.read() ?? {}));
    if (!this.#file.wasLost) return;
    log.warn("a service that is not running now counts as stopped on purpose, until it is started");
    for (const service of services) this.#notes.set(service, { isForgotten: true });
    this.#file.write(Object.fromEntries(this.#notes));
  }

  get(service: string): Note {
    return this.#notes.get(service) ?? {};
  }

  /** A full disk must not stop the watching, so what cannot be saved holds all the same. */
  update(service: string, change: Note): void {
    this.#notes.set(service, { ...this.get(service), ...change });
    if (this.#file.write(Object.fromEntries(this.#notes)) || !change.stop) return;
    try {
      // The next agent must not believe notes that lack a stop. An empty file takes no room, and reads as damaged.
      writeFileSync(this.#file.path, "", { mode: 0o600 });
    } catch {
      // The log has the cause already.
    }
  }

  retry(): void {
    this.#file.retry(performance.now());
  }
}
