import { messageOf } from "../../../shared/refusal.ts";
import { MARK, type ToModule } from "./protocol.ts";
import { openSandbox, type Sandbox } from "./sandbox.ts";

/** Each from the start of one reading to that of the next. */
const MOST_OUTPUT = 1024 * 1024;
const MOST_FILES = 1000;
const MOST_FILE_CHARACTERS = 16 * 1024 * 1024;

type Answer = { metrics: string } | { error: string };

/** One process of a module. Nothing that it sends is trusted. */
export class ModuleRun {
  readonly startedAt = performance.now();
  /** Why it is over, once it is. */
  ending: string | undefined;
  readonly #sandbox: Sandbox;
  readonly #readFile: (path: string) => Promise<string>;
  #load: { code: string; options: unknown } | undefined;
  #answer: ((answer: Answer | undefined) => void) | undefined;
  #used = { output: 0, files: 0, fileCharacters: 0 };
  #reading = Promise.resolve();
  #unfinished = "";
  #lastWords = "";
  #ranOutOfMemory = false;

  constructor(code: string, options: unknown, readFile: (path: string) => Promise<string>) {
    this.#load = { code, options };
    this.#readFile = readFile;
    this.#sandbox = openSandbox((cause) => this.end(cause));
    this.#sandbox.output
      .setEncoding("utf8")
      .on("data", (text: string) => this.#take(text))
      .on("close", () => this.end(this.#ranOutOfMemory ? "ran out of memory" : `ended: ${this.#lastWords}`));
  }

  /** `undefined` if it ends first. */
  ask(): Promise<Answer | undefined> {
    this.#used = { output: 0, files: 0, fileCharacters: 0 };
    this.#send({ load: this.#load });
    this.#load = undefined;
    return new Promise((resolve) => (this.#answer = resolve));
  }

  end(cause: string): void {
    if (this.ending !== undefined) return;
    this.ending = cause;
    this.#sandbox.end();
    this.#answer?.(undefined);
  }

  #send(message: ToModule): void {
    if (this.ending !== undefined) return;
    if (this.#sandbox.input.writableLength > MOST_FILE_CHARACTERS) return this.end("does not take what it asked for");
    this.#sandbox.input.write(`${JSON.stringify(message)}\n`);
  }

  #take(text: string): void {
    if ((this.#used.output += text.length) > MOST_OUTPUT) return this.end("printed over 1 MiB in one reading");
    const lines = text.split("\n");
    lines[0] = `${this.#unfinished}${lines[0]}`;
    this.#unfinished = lines.pop()!;
    if (this.#unfinished.length > MOST_OUTPUT) return this.end("printed a line of over 1 MiB");
    for (const line of lines) {
      if (line.startsWith(MARK)) this.#receive(line.slice(MARK.length));
      else if (/out of memory|allocation failed|bad_alloc/i.test(line)) this.#ranOutOfMemory = true;
      else if (line.trim()) this.#lastWords = `${this.#lastWords} ${line.trim()}`.slice(-200).trim();
    }
  }

  #receive(json: string): void {
    let message: Record<string, unknown>;
    try {
      message = { ...(JSON.parse(json) as object) };
    } catch {
      return this.end("garbled its answer");
    }
    const { metrics, error, readFile } = message;
    if (typeof readFile === "string") return this.#serve(readFile);
    this.#lastWords = "";
    this.#answer?.(typeof metrics === "string" ? { metrics } : { error: typeof error === "string" ? error : "" });
  }

  #serve(path: string): void {
    if (++this.#used.files > MOST_FILES) return this.end(`asked for over ${MOST_FILES} files in one reading`);
    this.#reading = this.#reading.then(async () => {
      if (this.ending !== undefined) return;
      try {
        const text = await this.#readFile(path);
        if ((this.#used.fileCharacters += text.length) > MOST_FILE_CHARACTERS) this.end("read over 16 MiB at once");
        this.#send({ file: { text } });
      } catch (error) {
        this.#send({ file: { error: messageOf(error) } });
      }
    });
  }
}
