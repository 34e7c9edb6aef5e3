import { watch } from "node:fs";
import { uptime } from "node:os";
import { basename, dirname } from "node:path";
import { messageOf } from "../../shared/refusal.ts";
import { machineBoot } from "../../shared/wire/description.ts";
import type { KnownProcess } from "./notes.ts";
import { liveProcess, readPidFile, type LiveProcess, type PidFile } from "./pid-file.ts";
import { watchProcessEnd } from "./process-end.ts";
import { monotonicMs, unknownStatus, type ServiceStatus } from "./status.ts";

export interface PidEvents {
  /** Its state may have changed: call `look`. */
  changed(): void;
  /** The process that the file has been seen to name, to be given back after the agent's next start. */
  identified(process: KnownProcess): void;
}

/** How long an empty or unfinished pid file counts as being written. */
const WRITING_MS = 2000;
/** A file's time is the wall clock's, which may have been stepped since, most often just after boot. */
const CLOCK_SLACK_MS = 60_000;

function ageMs({ startTicks }: LiveProcess): number {
  return startTicks === undefined ? Infinity : uptime() * 1000 - startTicks * 10;
}

/** The state of a service that has a pid file. */
export class PidWatch {
  readonly #path: string;
  readonly #events: PidEvents;
  readonly #boot = machineBoot();
  #known: KnownProcess | undefined;
  #startedAt: number | undefined;
  #startingUntil = -Infinity;
  #following: { run: string; cancel(): void } | undefined;

  constructor(path: string, known: KnownProcess | undefined, startTimeMs: number, events: PidEvents) {
    this.#path = path;
    this.#known = known;
    this.#events = events;
    // After a boot the agent may be up first, and whatever starts the service at boot would then start a second copy.
    if (known && !known.run.startsWith(`${this.#boot}/`)) this.allowStart(startTimeMs);
  }

  /** Until a new process shows, or for this long, having none means that the service is starting. */
  allowStart(ms: number): void {
    this.#startingUntil = monotonicMs() + ms;
  }

  look(): ServiceStatus {
    try {
      const file = readPidFile(this.#path);
      const writing = file !== undefined && this.#isBeingWritten(file);
      const process = this.#namedBy(file) ?? (file?.pid === undefined || writing ? this.#survivor() : undefined);
      const run = this.#known?.run ?? "";
      this.#follow(process ? run : "");
      if (process) return { state: "running", run, startedAt: (this.#startedAt ??= monotonicMs() - ageMs(process)) };
      return { state: writing || monotonicMs() < this.#startingUntil ? "starting" : "failed", run, startedAt: 0 };
    } catch (error) {
      return unknownStatus(messageOf(error));
    }
  }

  close(): void {
    this.#following?.cancel();
    this.#following = undefined;
  }

  #runOf({ pid, startTicks }: LiveProcess): string {
    return `${this.#boot}/${pid}/${startTicks}`;
  }

  #isKnown(file: PidFile): boolean {
    return file.pid === this.#known?.pid && file.writtenAt === this.#known?.writtenAt;
  }

  #isBeingWritten(file: PidFile): boolean {
    return !file.whole && !this.#isKnown(file) && Math.abs(Date.now() - file.writtenAt) < WRITING_MS;
  }

  /** The process in the file, unless the pid has since gone to another. */
  #namedBy(file: PidFile | undefined): LiveProcess | undefined {
    const process = file?.pid === undefined ? undefined : liveProcess(file.pid);
    if (!file || !process) return undefined;
    const run = this.#runOf(process);
    if (this.#isKnown(file)) return run === this.#known?.run ? process : undefined;
    if (run !== this.#known?.run) {
      if (Date.now() - ageMs(process) > file.writtenAt + CLOCK_SLACK_MS) return undefined;
      this.#startedAt = undefined;
      this.#startingUntil = -Infinity;
    }
    this.#known = { pid: process.pid, writtenAt: file.writtenAt, run };
    this.#events.identified(this.#known);
    return process;
  }

  /** A service whose pid file was removed or emptied still runs, and starting it again would make two. */
  #survivor(): LiveProcess | undefined {
    const process = this.#known && liveProcess(this.#known.pid);
    return process && this.#runOf(process) === this.#known?.run ? process : undefined;
  }

  /** Waits for the end of a run, or with none, for the file to be written. */
  #follow(run: string): void {
    if (run === this.#following?.run) return;
    this.close();
    const changed = (): void => this.#events.changed();
    if (run) {
      this.#following = { run, cancel: watchProcessEnd(this.#path, changed) };
      return;
    }
    try {
      const watcher = watch(dirname(this.#path), { persistent: false }, (_, name) => {
        if (name === basename(this.#path)) changed();
      });
      watcher.on("error", () => this.close());
      this.#following = { run, cancel: () => watcher.close() };
    } catch {
      // The service may make the folder as it starts. Each tick looks at the file and tries again.
    }
  }
}
