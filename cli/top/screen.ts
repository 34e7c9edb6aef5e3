import { writeSync } from "node:fs";
import { emitKeypressEvents, type Key } from "node:readline";

/** The alternate screen, with no cursor and no wrapping at the edge; and back. */
const ENTER = "\u001B[?1049h\u001B[?25l\u001B[?7l";
const LEAVE = "\u001B[?7h\u001B[?25h\u001B[?1049l";

/** The whole terminal, which it gives back however the process ends or is suspended. */
export class Screen {
  #shown: readonly string[] = [];
  #isTaken = false;

  /** `changed` is called when everything has to be drawn again. */
  constructor(pressed: (key: Key) => void, changed: () => void) {
    const redraw = (): void => {
      this.#shown = [];
      changed();
    };
    process.on("exit", () => this.leave());
    // Node would print the fault on the screen that is about to vanish.
    process.on("uncaughtExceptionMonitor", () => this.leave());
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const) {
      process.once(signal, () => {
        this.leave();
        process.kill(process.pid, signal);
      });
    }
    process.on("SIGCONT", () => {
      this.#enter();
      redraw();
    });
    process.stdout.on("resize", redraw);
    emitKeypressEvents(process.stdin);
    process.stdin.on("end", () => process.exit());
    process.stdin.on("keypress", (_: string, key: Key) => {
      if (key.ctrl && key.name === "c") process.exit();
      else if (key.ctrl && key.name === "l") redraw();
      else if (key.ctrl && key.name === "z") this.#suspend(redraw);
      else pressed(key);
    });
    this.#enter();
  }

  /** Writes only the lines that differ. */
  draw(lines: readonly string[]): void {
    if (!this.#isTaken) return;
    const changes = lines.map((line, at) => (line === this.#shown[at] ? "" : `\u001B[${at + 1}H\u001B[K${line}`));
    this.#shown = lines;
    process.stdout.write(changes.join(""));
  }

  leave(): void {
    if (!this.#isTaken) return;
    this.#isTaken = false;
    try {
      writeSync(process.stdout.fd, LEAVE);
      process.stdin.setRawMode(false);
    } catch {
      // The terminal has gone.
    }
  }

  #enter(): void {
    if (!this.#isTaken) process.stdout.write(ENTER);
    this.#isTaken = true;
    process.stdin.setRawMode(true);
  }

  /** Stops the whole job, as the terminal itself would. Without a shell to resume it, the kernel ignores that. */
  #suspend(redraw: () => void): void {
    this.leave();
    process.kill(0, "SIGTSTP");
    this.#enter();
    redraw();
  }
}
