import { spawn, type ChildProcess } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../shared/refusal.ts";
import { PROGRAM } from "./plan.ts";
import type { Reaper } from "./reaper.ts";
import { SAMPLE_NAME } from "./sample-service.ts";

/** A token, a URL or a link to systemd in the environment is meant for some other fleet. */
const FOREIGN_VARIABLE = /^(WAKEHERD_|WATCHDOG_|NOTIFY_SOCKET$)/;

/** The demo's processes, each a run of `wakeherd`. */
export class Processes {
  /** By node name, `collector` or the sample service's name. */
  readonly running = new Map<string, ChildProcess>();
  /** Rejects when something that the demo cannot do without has failed. */
  readonly failure: Promise<never>;
  readonly signal: AbortSignal;
  fail: (error: Error) => void = () => {};
  readonly #folder: string;
  readonly #reaper: Reaper;

  constructor(folder: string, reaper: Reaper, signal: AbortSignal) {
    this.#folder = folder;
    this.#reaper = reaper;
    this.signal = signal;
    this.failure = new Promise((_, reject) => (this.fail = reject));
  }

  start(name: string, args: readonly string[], ended: () => void, extra: NodeJS.ProcessEnv = {}): void {
    if (this.signal.aborted) return;
    const inherited = Object.entries(process.env).filter(([key]) => !FOREIGN_VARIABLE.test(key));
    // With no program on its path, not even a fault in the demo can reach this machine's systemctl or ipmitool.
    const env = { ...Object.fromEntries(inherited), PATH: join(this.#folder, "no-programs"), ...extra };
    const child = spawn(process.execPath, [PROGRAM, ...args], {
      env,
      detached: true,
      stdio: ["ignore", "ignore", "pipe"],
    });
    child.on("error", this.fail).on("close", () => {
      this.running.delete(name);
      if (!this.signal.aborted) ended();
    });
    if (child.pid === undefined) return;
    this.running.set(name, child);
    // The sample service reports to the reaper by itself, as its later copies must.
    if (name !== SAMPLE_NAME) this.#reaper.adopt(child.pid, new Promise((resolve) => child.on("exit", resolve)));
    child.stderr.on("data", (text: Buffer) => this.signal.aborted || appendFileSync(this.#logOf(name), text));
  }

  /** Ends the demo with the last words of a process. */
  failed(name: string): void {
    const log = existsSync(this.#logOf(name)) ? readFileSync(this.#logOf(name), "utf8") : "";
    const lastWords = log.trimEnd().split("\n").slice(-10).join("\n");
    this.fail(new Refusal(`the demo ends, since its ${name} has stopped${lastWords && `:\n${lastWords}`}`));
  }

  #logOf(name: string): string {
    return join(this.#folder, `${name}.log`);
  }
}
