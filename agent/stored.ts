import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { writeDurably } from "../shared/durable-file.ts";
import type { Log } from "../shared/log.ts";
import { messageOf, Refusal } from "../shared/refusal.ts";
import { contentOf, enclose } from "./envelope.ts";

const RETRY_MS = 5000;

/** A file that only the agent writes. A fault in it costs its content, and never the monitoring. */
export class Stored<Content> {
  readonly path: string;
  /** There was a file, and `read` could not use it. */
  wasLost = false;
  readonly #log: Log;
  #unsaved: { content: Content; triedAt: number } | undefined;

  constructor(path: string, log: Log) {
    this.path = path;
    this.#log = log;
  }

  read(): Content | undefined {
    if (!existsSync(this.path)) return undefined;
    try {
      return contentOf(readFileSync(this.path, "utf8")) as Content;
    } catch (error) {
      this.wasLost = true;
      const cause = error instanceof Refusal ? error.message : `it is damaged (${messageOf(error)})`;
      this.#log.error(`${this.path} is ignored, and kept as ${this.path}.unread: ${cause}`);
      this.#attempt(() => renameSync(this.path, `${this.path}.unread`));
      return undefined;
    }
  }

  /** Says whether it is on disk. */
  write(content: Content): boolean {
    const isSaved = this.#attempt(() => writeDurably(this.path, enclose(content)));
    if (isSaved && this.#unsaved) this.#log.info(`${this.path} is saved again`);
    this.#unsaved = isSaved ? undefined : { content, triedAt: performance.now() };
    return isSaved;
  }

  /** For orders: an older one may allow what this one does not, so it must not outlive a failure to write. */
  replace(content: Content | undefined): boolean {
    if (content === undefined) this.#unsaved = undefined;
    else if (this.write(content)) return true;
    return this.#attempt(() => rmSync(this.path, { force: true })) && content === undefined;
  }

  /** Call it regularly, so that what a full disk refused is saved once there is room. */
  retry(now: number): void {
    if (this.#unsaved && now - this.#unsaved.triedAt >= RETRY_MS) this.write(this.#unsaved.content);
  }

  #attempt(change: () => void): boolean {
    try {
      change();
      return true;
    } catch (error) {
      if (!this.#unsaved) this.#log.error(`cannot save ${this.path}: ${messageOf(error)}`);
      return false;
    }
  }
}
