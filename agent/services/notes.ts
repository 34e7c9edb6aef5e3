import { existsSync, renameSync, writeFileSync } from "node:fs";
import * as z from "zod";
import { JsonFile } from "../../shared/config/json-file.ts";
import { validate } from "../../shared/config/validate.ts";
import type { Log } from "../../shared/log.ts";
import { messageOf } from "../../shared/refusal.ts";

const stop = z.object({ run: z.string(), automatic: z.boolean() });
const knownProcess = z.object({ pid: z.number(), writtenAt: z.number(), run: z.string() });
const note = z.object({ stop: stop.optional(), process: knownProcess.optional() });
const stored = z.object({ version: z.literal(1), services: z.record(z.string(), note) });

/** An order to stop a service. It stands until the service is in another run than this one. */
export type Stop = z.output<typeof stop>;
export type KnownProcess = z.output<typeof knownProcess>;
type Note = z.output<typeof note>;

/** What the agent has learnt about its services that the system would not tell it again after a restart. */
export class ServiceNotes {
  readonly #path: string;
  readonly #log: Log;
  readonly #notes: Map<string, Note>;

  constructor(path: string, log: Log) {
    this.#path = path;
    this.#log = log;
    this.#notes = new Map(existsSync(path) ? Object.entries(validate(JsonFile.read(path), stored).services) : []);
  }

  get(service: string): Note {
    return this.#notes.get(service) ?? {};
  }

  /** A full disk must not stop the watching, so what cannot be saved still holds until the agent ends. */
  update(service: string, change: Note): void {
    this.#notes.set(service, { ...this.get(service), ...change });
    try {
      const text = JSON.stringify({ version: 1, services: Object.fromEntries(this.#notes) });
      writeFileSync(`${this.#path}.new`, text, { flush: true, mode: 0o600 });
      renameSync(`${this.#path}.new`, this.#path);
    } catch (error) {
      this.#log.warn(`cannot save ${this.#path}: ${messageOf(error)}`);
    }
  }
}
