// A `statfs` on a dead server cannot be cancelled. In this process it would take one of Node's four pool threads for
// good and keep the agent from exiting, so other processes make the call.
import { spawn, type ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { helper } from "../../shared/helpers.ts";
import { killGroup } from "../../shared/process-group.ts";

export interface Space {
  bsize: number;
  blocks: number;
  bfree: number;
  bavail: number;
  files: number;
  ffree: number;
}

export type Answer = Space | "stuck" | "failed";

const PATIENCE_MS = 2000;
const STAT = ["-f", "-c", "%S %b %f %a %c %d", "--"];
/** Asks every path at once, and prints each answer behind its number as it comes. */
const EACH_ALONE = `n=0; for path do { echo "$n $(stat ${STAT.map((word) => `'${word}'`).join(" ")} "$path")"; } & n=$((n+1)); done; wait`;

function parseSpace(line: string): Space | "failed" {
  if (!/^\d+( -?\d+){5}$/.test(line)) return "failed";
  const [bsize = 0, blocks = 0, bfree = 0, bavail = 0, files = 0, ffree = 0] = line.split(" ").map(Number);
  return { bsize, blocks, bfree, bavail, files, ffree };
}

/** Finds the sizes of mounts that may hang. A stuck mount holds one waiting call, and gets no other until that returns. */
export class GuardedStatfs {
  readonly #children = new Set<ChildProcess>();
  readonly #waiting = new Set<string>();
  /** Mounts that did not answer last time, and would spoil the call that the others share. */
  #troubled = new Set<string>();
  #closed = false;

  async ask(paths: readonly string[]): Promise<Map<string, Answer>> {
    const answers = new Map<string, Answer>();
    const sound = paths.filter((path) => !this.#troubled.has(path) && !this.#waiting.has(path));
    if (sound.length > 0) await this.#askTogether(sound, answers);
    const rest = paths.filter((path) => !answers.has(path) && !this.#waiting.has(path));
    if (rest.length > 0 && !this.#closed) await this.#askEachAlone(rest, answers);
    for (const path of paths) if (!answers.has(path)) answers.set(path, this.#waiting.has(path) ? "stuck" : "failed");
    this.#troubled = new Set(paths.filter((path) => typeof answers.get(path) === "string"));
    return answers;
  }

  close(): void {
    this.#closed = true;
    for (const child of this.#children) this.#end(child);
  }

  /** One process is enough while all is well. */
  async #askTogether(paths: string[], answers: Map<string, Answer>): Promise<void> {
    const lines: string[] = [];
    this.#end(await this.#run("stat", [...STAT, ...paths], (line) => lines.push(line)));
    if (lines.length === paths.length) paths.forEach((path, index) => answers.set(path, parseSpace(lines[index]!)));
  }

  async #askEachAlone(paths: string[], answers: Map<string, Answer>): Promise<void> {
    const unanswered = new Set(paths);
    const settle = (path: string): boolean => unanswered.delete(path) && this.#waiting.delete(path);
    const running = this.#run(
      "sh",
      ["-c", EACH_ALONE, "sh", ...paths],
      (line) => {
        const path = paths[parseInt(line)]!;
        if (settle(path)) answers.set(path, parseSpace(line.slice(line.indexOf(" ") + 1)));
      },
      () => paths.forEach(settle),
    );
    for (const path of paths) this.#waiting.add(path);
    await running;
  }

  /** Resolves when the program has ended or patience has. Lines that come later are still passed on. */
  #run(program: string, args: string[], onLine: (line: string) => void, onEnd?: () => void): Promise<ChildProcess> {
    const child = helper(spawn(program, args, { detached: true, stdio: ["ignore", "pipe", "ignore"] }));
    this.#children.add(child);
    child.unref();
    return new Promise((resolve) => {
      // After a stall of this process, answers that arrived meanwhile are read before the deadline counts.
      const timer = setTimeout(() => setImmediate(resolve, child), PATIENCE_MS);
      // A program that cannot start gives no line, which costs only these mounts their figures.
      child.on("error", () => {});
      child.on("close", () => {
        clearTimeout(timer);
        this.#children.delete(child);
        onEnd?.();
        resolve(child);
      });
      createInterface({ input: (child.stdout as Socket).unref() }).on("line", onLine);
    });
  }

  #end(child: ChildProcess): void {
    if (child.exitCode === null && child.signalCode === null) killGroup(child);
  }
}
