import { existsSync, readFileSync } from "node:fs";
import { writeDurably } from "../../shared/durable-file.ts";
import type { Log } from "../../shared/log.ts";
import { messageOf } from "../../shared/refusal.ts";

const VERSION = 1;

/** A file that only the agent writes. A fault in it costs its content, and never the monitoring. */
export class Stored<Content> {
  readonly path: string;
  readonly #log: Log;

  constructor(path: string, log: Log) {
    this.path = path;
    this.#log = log;
  }

  read(): Content | undefined {
    if (!existsSync(this.path)) return undefined;
    try {
      const { version, content } = JSON.parse(readFileSync(this.path, "utf8")) as { version: number; content: Content };
      if (version !== VERSION) throw new Error(`its version is ${version}, and this agent reads ${VERSION}`);
      return content;
    } catch (error) {
      this.#log.error(`${this.path} is ignored: ${messageOf(error)}`);
      return undefined;
    }
  }

  /** Says whether it is on disk. */
  write(content: Content): boolean {
    try {
      writeDurably(this.path, JSON.stringify({ version: VERSION, content }));
      return true;
    } catch (error) {
      this.#log.error(`cannot save ${this.path}: ${messageOf(error)}`);
      return false;
    }
  }
}
