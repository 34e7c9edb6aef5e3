import { connect, type Socket } from "node:net";
import type { PluginOrder } from "./host.ts";
import type { Program, Ran } from "./program.ts";

/** A plugin's two streams, with every character escaped. */
const LONGEST_ANSWER = 1024 * 1024;
/** A host that takes longer to end a plugin is stuck, and is replaced. */
const ENDING_MS = 10_000;

/** One connection to the plugins' host. A plugin shares its account, so nothing that it sends is trusted. */
class Link {
  readonly #socket: Socket;
  readonly #waiting = new Map<number, (answer: Ran | Error) => void>();
  #lastId = 0;
  #unfinished = "";

  constructor(path: string) {
    let cause = "it ended";
    this.#socket = connect(path)
      .setEncoding("utf8")
      .on("data", (text: string) => this.#take(text))
      .on("error", ({ message }) => (cause = message))
      .on("close", () => {
        const error = new Error(`the plugins' host failed (${cause}); see journalctl -u 'wakeherd-plugin*'`);
        for (const settle of this.#waiting.values()) settle(error);
      });
  }

  get isOpen(): boolean {
    return this.#socket.writable;
  }

  run(program: Program, over: AbortSignal): Promise<Ran> {
    const id = ++this.#lastId;
    let timer: NodeJS.Timeout | undefined;
    const cancel = (): void => {
      this.#send({ id });
      timer = setTimeout(() => this.close("it is stuck"), ENDING_MS).unref();
    };
    over.addEventListener("abort", cancel);
    this.#send({ id, program });
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, (answer) => {
        this.#waiting.delete(id);
        over.removeEventListener("abort", cancel);
        clearTimeout(timer);
        if (answer instanceof Error) reject(answer);
        else resolve(answer);
      });
    });
  }

  close(cause: string): void {
    this.#socket.destroy(new Error(cause));
  }

  #send(order: PluginOrder): void {
    this.#socket.write(`${JSON.stringify(order)}\n`);
  }

  #take(text: string): void {
    const lines = `${this.#unfinished}${text}`.split("\n");
    this.#unfinished = lines.pop()!;
    if (this.#unfinished.length > LONGEST_ANSWER) return this.close("its answer is too long");
    try {
      for (const line of lines) {
        const { id, fault, ending, output, errors } = JSON.parse(line) as Record<string, unknown>;
        const ran = {
          ending: typeof ending === "number" ? ending : String(ending),
          output: String(output),
          errors: String(errors),
        };
        this.#waiting.get(Number(id))?.(typeof fault === "string" ? new Error(fault.slice(0, 500)) : ran);
      }
    } catch {
      this.close("it garbled its answer");
    }
  }
}

const shared = new Map<string, { link?: Link; users: number }>();

/** All plugins share one host, which runs from the first of them until the last is released. */
export function pluginHost(path: string): {
  run: (program: Program, over: AbortSignal) => Promise<Ran>;
  release(): void;
} {
  const host = shared.get(path) ?? { users: 0 };
  shared.set(path, host);
  host.users++;
  return {
    run: (program, over) => (host.link?.isOpen ? host.link : (host.link = new Link(path))).run(program, over),
    release() {
      if (--host.users === 0) host.link?.close("it is no longer needed");
    },
  };
}
