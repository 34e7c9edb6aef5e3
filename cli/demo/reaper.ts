import { spawn, type ChildProcessByStdio } from "node:child_process";
import { once } from "node:events";
import type { Writable } from "node:stream";
import { killGroup } from "../../shared/process-group.ts";

// Each line that it reads lists the process groups of the moment. Its input ends when the demo does, however that
// happens. A killed process can finish one more write, so the folder may need a second try.
const SCRIPT = `
  while read -r line; do groups=$line; done
  for group in $groups; do kill -KILL "-$group"; done
  rm -rf "$FOLDER" || { sleep 1; rm -rf "$FOLDER"; }
`;

/** Ends the demo's processes and removes its folder. It is a process of its own, so it outlives even a `kill -9`. */
export class Reaper {
  readonly #shell: ChildProcessByStdio<Writable, null, null>;
  readonly #exited: Promise<unknown>;
  readonly #groups = new Map<number, Promise<unknown>>();

  constructor(folder: string) {
    const env = { PATH: process.env.PATH, FOLDER: folder };
    this.#shell = spawn("/bin/sh", ["-c", SCRIPT], { env, detached: true, stdio: ["pipe", "ignore", "ignore"] });
    this.#shell.stdin.on("error", () => {});
    this.#exited = once(this.#shell, "exit");
  }

  /** Takes charge of the group that `pid` leads until `ended`, when it ends the rest: later the number is free for others. */
  adopt(pid: number, ended: Promise<unknown>): void {
    this.#groups.set(pid, ended);
    this.#tell();
    void ended.then(() => {
      killGroup({ pid });
      this.#groups.delete(pid);
      this.#tell();
    });
  }

  /** Resolves when everything has ended. */
  async reap(): Promise<void> {
    this.#shell.stdin.end();
    await this.#exited;
    // In case the shell itself was killed earlier.
    for (const pid of this.#groups.keys()) killGroup({ pid });
    await Promise.all(this.#groups.values());
  }

  #tell(): void {
    if (this.#shell.stdin.writable) this.#shell.stdin.write(`${[...this.#groups.keys()].join(" ")}\n`);
  }
}
